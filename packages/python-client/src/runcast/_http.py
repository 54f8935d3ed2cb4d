import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

from ._encoding import encode
from .errors import RefusedError, RuncastError, UnavailableError

_PASSING_CLIENT_ERRORS = {408, 429}


class HttpTransport:
    """Uses http.client, because urllib would hand the token to any proxy or redirect."""

    def __init__(self, url: str, token: str | None) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname or self._url.password:
            raise ValueError("the HTTP address must look like http://HOST:PORT, with the token given apart")
        # Checked here because http.client's own complaint would quote the token.
        if token and not (token.isascii() and token.isprintable()):
            raise ValueError("the token must be printable ASCII")
        self._headers = {"Content-Type": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, params: object, timeout_seconds: float) -> object:
        connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        try:
            with closing(connect(self._url.netloc, timeout=timeout_seconds)) as connection:
                connection.request("POST", f"{self._url.path.rstrip('/')}/v1/{method}", encode(params), self._headers)
                response = connection.getresponse()
                if response.status != 200:
                    raise _refusal(response)
                return json.load(response)
        except TimeoutError:
            raise
        except (OSError, HTTPException, ValueError) as error:
            raise UnavailableError(f"no answer from {self._url.geturl()}: {error}") from error


def _refusal(response: HTTPResponse) -> RuncastError:
    try:
        message = json.load(response)["error"]
    except (ValueError, KeyError, TypeError):
        # A proxy in between answers in its own format.
        message = f"HTTP {response.status} {response.reason}"
    passing = response.status >= 500 or response.status in _PASSING_CLIENT_ERRORS
    return UnavailableError(message) if passing else RefusedError(message)
