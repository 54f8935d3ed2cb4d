from collections.abc import Callable
from concurrent import futures
from threading import Thread
from typing import TypeVar

from .errors import DeadlineError

Result = TypeVar("Result")


def within(timeout_seconds: float, work: Callable[[], Result]) -> Result:
    """Bounds a whole call, which socket timeouts cannot: they leave out name lookup and restart at each read."""
    outcome: futures.Future[Result] = futures.Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=attempt, name="runcast-call", daemon=True).start()
    try:
        return outcome.result(timeout_seconds)
    except (futures.TimeoutError, TimeoutError):
        raise DeadlineError(f"no answer within {timeout_seconds * 1000:g} ms") from None
