import json
import math
import threading
import time
from typing import Any
from uuid import uuid4

from ._encoding import encode
from ._redis import Connection, connect, exceptions
from .errors import RefusedError, UnavailableError

_QUEUE = "runcast:rpc"
_REPLY_PREFIX = "runcast:reply:"
_BLOCK_SECONDS = 1
# JSON-RPC's codes for a caller's mistake: not JSON, not a request, unknown method, invalid parameters.
_CALLER_ERROR_CODES = {-32700, -32600, -32601, -32602}


class RpcTransport:
    """JSON-RPC over Redis lists. Each call has its own reply list, so threads and forks cannot mix up answers."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._connecting = threading.Lock()
        self._redis: Connection | None = None

    def call(self, method: str, params: object, timeout_seconds: float) -> object:
        try:
            reply = self._exchange(method, params, timeout_seconds)
        except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
            raise RefusedError(f"Redis: {error}") from error
        except (exceptions.RedisError, exceptions.RedisClusterException) as error:
            if isinstance(error, exceptions.ReadOnlyError):
                # The address may now lead to a promoted replica.
                self._redis = None
            raise UnavailableError(f"Redis: {error}") from error
        if "error" not in reply:
            return reply["result"]
        failure = RefusedError if reply["error"]["code"] in _CALLER_ERROR_CODES else UnavailableError
        raise failure(reply["error"]["message"])

    def close(self) -> None:
        if self._redis:
            self._redis.close()

    def _connection(self) -> Connection:
        redis = self._redis
        if redis:
            return redis
        with self._connecting:
            self._redis = self._redis or connect(self._url)
            return self._redis

    def _exchange(self, method: str, params: object, timeout_seconds: float) -> Any:
        reply_to = _REPLY_PREFIX + uuid4().hex
        deadline_ms = math.ceil((time.time() + timeout_seconds) * 1000)
        give_up_at = time.monotonic() + timeout_seconds
        envelope = {"jsonrpc": "2.0", "id": 1, "replyTo": reply_to, "deadline": deadline_ms}
        redis = self._connection()
        redis.lpush(_QUEUE, encode({**envelope, "method": method, "params": params}))
        while time.monotonic() < give_up_at:
            popped: Any = redis.brpop([reply_to], _BLOCK_SECONDS)
            if popped:
                return json.loads(popped[1])
        raise TimeoutError
