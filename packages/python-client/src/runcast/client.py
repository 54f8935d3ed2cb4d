"""Publishes events and asks for predictions."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from ._calls import Operations, Questions
from ._deadline import within
from ._http import HttpTransport
from .contract import Event, Prediction, Receipt, Request
from .errors import DeadlineError, UnavailableError

if TYPE_CHECKING:
    from ._rpc import RpcTransport

Fallback = TypeVar("Fallback")

_DEFAULT_TIMEOUT_SECONDS = 2.0
# Storing a batch waits for the disk or the broker, and nobody's scheduling waits for it.
_PUBLISH_TIMEOUT_SECONDS = 30.0


class Admin(Operations):
    """An operator's changes. They go over HTTP, and need the token that allows everything."""

    def __init__(self, http: HttpTransport, timeout_seconds: float) -> None:
        self._http = http
        self._timeout_seconds = timeout_seconds

    def call(self, method: str, params: object, *, timeout_seconds: float | None = None) -> Any:
        seconds = self._timeout_seconds if timeout_seconds is None else timeout_seconds
        return within(seconds, lambda: self._http.call(method, params, seconds))


class Client(Questions):
    """Connects on first use, reconnects by itself, and may be shared between threads.

    Predictions go over Redis RPC where `redis` is given, else over HTTP. Events always go over HTTP.
    `token` is any of the three; a caller that both asks and reports may give the two scoped ones instead.
    A timeout bounds the whole call, connecting included.
    """

    def __init__(
        self,
        *,
        http: str | None = None,
        token: str | None = None,
        ask_token: str | None = None,
        report_token: str | None = None,
        redis: str | None = None,
        timeout_seconds: float = _DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        if not http and not redis:
            raise ValueError("give an `http` or a `redis` address")
        self._timeout_seconds = timeout_seconds
        # With no token for a call, another is sent, so that the refusal says which one it needs.
        any_token = token or ask_token or report_token
        tokens = {"everything": any_token, "ask": ask_token or any_token, "report": report_token or any_token}
        self._http = {scope: HttpTransport(http, each) for scope, each in tokens.items()} if http else {}
        self._rpc: RpcTransport | None = None
        if redis:
            # Imported on use, so that HTTP needs nothing outside the standard library.
            from . import _rpc

            self._rpc = _rpc.RpcTransport(redis)

    @classmethod
    def discover(
        cls, data: str | os.PathLike[str] | None = None, *, timeout_seconds: float = _DEFAULT_TIMEOUT_SECONDS
    ) -> "Client":
        """An HTTP client for the system in `data`, else at RUNCAST_URL, else in RUNCAST_DATA_DIR or `.runcast`."""
        if data is None and (url := os.environ.get("RUNCAST_URL")):
            token, ask, report = (
                os.environ.get(f"RUNCAST_{each}TOKEN", "").strip() for each in ("", "ASK_", "REPORT_")
            )
            return cls(http=url, token=token, ask_token=ask, report_token=report, timeout_seconds=timeout_seconds)
        file = Path(data or os.environ.get("RUNCAST_DATA_DIR") or ".runcast", "endpoints.json")
        try:
            endpoints = json.loads(file.read_text(encoding="utf-8"))
        except FileNotFoundError:
            raise UnavailableError(f"no running system: {file} does not exist") from None
        token, ask, report = (endpoints.get(name) for name in ("token", "askToken", "reportToken"))
        return cls(
            http=endpoints["http"], token=token, ask_token=ask, report_token=report, timeout_seconds=timeout_seconds
        )

    @property
    def admin(self) -> Admin:
        return Admin(self._require_http("everything"), self._timeout_seconds)

    def predict_many(self, requests: Sequence[Request], *, timeout_seconds: float | None = None) -> list[Prediction]:
        """One round trip for all; the answers are in the requests' order."""
        return cast(list[Prediction], self.call("predict", requests, timeout_seconds=timeout_seconds))

    def predict_seconds(
        self,
        request: Request,
        *,
        fallback: Fallback,
        quantile: Literal["p05", "p50", "p95"] | None = None,
        timeout_seconds: float | None = None,
    ) -> float | Fallback:
        """The predicted duration, or the fallback where Runcast is late, away or knows nothing of the task.

        A refused request still raises: falling back would hide the mistake for ever.
        """
        try:
            prediction = self.predict(request, timeout_seconds=timeout_seconds)
        except (DeadlineError, UnavailableError):
            return fallback
        if quantile:
            return prediction["quantiles"][quantile] if "quantiles" in prediction else fallback
        return fallback if prediction["seconds"] is None else prediction["seconds"]

    def call(self, method: str, params: object, *, timeout_seconds: float | None = None) -> Any:
        """Calls any of the predictor's methods by name."""
        # Savings by user or by account need the full token, which RPC does not carry.
        is_for_operators = method == "savings" and isinstance(params, dict) and params.get("by") in ("user", "account")
        transport = self._require_http("everything") if is_for_operators else self._rpc or self._require_http("ask")
        seconds = self._timeout_seconds if timeout_seconds is None else timeout_seconds
        return within(seconds, lambda: transport.call(method, params, seconds))

    def publish(self, events: Event | Sequence[Event], *, timeout_seconds: float = _PUBLISH_TIMEOUT_SECONDS) -> Receipt:
        """Returns once the events are stored. After a failure, send them again: a repeat changes nothing."""
        http = self._require_http("report")
        return cast(Receipt, within(timeout_seconds, lambda: http.call("events", events, timeout_seconds)))

    def close(self) -> None:
        if self._rpc:
            self._rpc.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _require_http(self, scope: Literal["everything", "ask", "report"]) -> HttpTransport:
        if not self._http:
            raise ValueError("this call needs the client's `http` address")
        return self._http[scope]
