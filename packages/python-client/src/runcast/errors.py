"""The three ways in which a call fails."""


class RuncastError(Exception):
    """A call to Runcast failed."""


class RefusedError(RuncastError):
    """The request or the credentials are wrong, so trying again will not help."""


class DeadlineError(RuncastError):
    """No answer came in time."""


class UnavailableError(RuncastError):
    """Runcast cannot be reached, or cannot answer just now."""
