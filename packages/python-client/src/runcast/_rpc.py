import json
import math
import time
from typing import Any
from uuid import uuid4

from ._encoding import encode
from .errors import RefusedError, UnavailableError

try:
    from redis import Redis, exceptions
except ImportError as missing:
    raise ImportError("Redis RPC needs the `redis` package: pip install redis") from missing

_QUEUE = "runcast:rpc"
_REPLY_PREFIX = "runcast:reply:"
_BLOCK_SECONDS = 1
# A blocked read returns every second, so a connection that is silent for longer has been lost.
_SILENCE_SECONDS = 5
# JSON-RPC's codes for a caller's mistake: not JSON, not a request, unknown method, invalid parameters.
_CALLER_ERROR_CODES = {-32700, -32600, -32601, -32602}


class RpcTransport:
    """JSON-RPC over Redis lists. Each call has its own reply list, so threads and forks cannot mix up answers."""

    def __init__(self, url: str) -> None:
        self._redis = Redis.from_url(url, socket_timeout=_SILENCE_SECONDS, socket_connect_timeout=_SILENCE_SECONDS)

    def call(self, method: str, params: object, timeout_seconds: float) -> object:
        try:
            reply = self._exchange(method, params, timeout_seconds)
        except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
            raise RefusedError(f"Redis: {error}") from error
        except exceptions.RedisError as error:
            if isinstance(error, exceptions.ReadOnlyError):
                # The address may now lead to a promoted replica.
                self._redis.connection_pool.disconnect(inuse_connections=False)
            raise UnavailableError(f"Redis: {error}") from error
        if "error" not in reply:
            return reply["result"]
        failure = RefusedError if reply["error"]["code"] in _CALLER_ERROR_CODES else UnavailableError
        raise failure(reply["error"]["message"])

    def close(self) -> None:
        self._redis.close()

    def _exchange(self, method: str, params: object, timeout_seconds: float) -> Any:
        reply_to = _REPLY_PREFIX + uuid4().hex
        deadline_ms = math.ceil((time.time() + timeout_seconds) * 1000)
        give_up_at = time.monotonic() + timeout_seconds
        envelope = {"jsonrpc": "2.0", "id": 1, "replyTo": reply_to, "deadline": deadline_ms}
        self._redis.lpush(_QUEUE, encode({**envelope, "method": method, "params": params}))
        while time.monotonic() < give_up_at:
            popped: Any = self._redis.brpop([reply_to], _BLOCK_SECONDS)
            if popped:
                return json.loads(popped[1])
        raise TimeoutError
