"""Finds the way to one Redis, to a cluster, or to the primary that sentinels name."""

from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

try:
    from redis import Redis, RedisCluster, Sentinel, exceptions
    from redis.cluster import ClusterNode
except ImportError as missing:
    raise ImportError("Redis RPC needs the `redis` package: pip install redis") from missing

__all__ = ["Connection", "connect", "exceptions"]

Connection = Redis | RedisCluster

# A blocked read returns every second, so a connection that is silent for longer has been lost.
_TIMEOUTS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 5}
_REDIS_PORT = 6379
_SENTINEL_PORT = 26379


def connect(url: str) -> Connection:
    """A lone host is asked whether it is a node of a cluster, so this raises while it is away."""
    parts = urlsplit(url)
    credentials, at, hosts = parts.netloc.rpartition("@")
    if parts.scheme.endswith("+sentinel"):
        return _through_sentinels(url, _nodes(hosts, _SENTINEL_PORT))
    first_url = parts._replace(netloc=credentials + at + hosts.split(",")[0]).geturl()
    if "," not in hosts:
        server: Redis = Redis.from_url(url, **_TIMEOUTS)
        if not _is_cluster_node(server):
            return server
        server.close()
    nodes = [ClusterNode(host, port) for host, port in _nodes(hosts, _REDIS_PORT)]  # type: ignore[no-untyped-call]
    return RedisCluster(url=first_url, startup_nodes=nodes, require_full_coverage=False, **_TIMEOUTS)


def _nodes(hosts: str, default_port: int) -> list[tuple[str, int]]:
    return [(node.hostname or "", node.port or default_port) for node in (urlsplit(f"//{h}") for h in hosts.split(","))]


def _is_cluster_node(server: Redis) -> bool:
    # Unlike INFO, HELLO is open to every ACL user. Its reply is a map in RESP3, and a flat list before.
    reply: Any = server.execute_command("HELLO")  # type: ignore[no-untyped-call]
    facts = reply if isinstance(reply, dict) else dict(zip(reply[::2], reply[1::2], strict=True))
    return bool(facts[b"mode"] == b"cluster")


def _through_sentinels(url: str, sentinels: list[tuple[str, int]]) -> Redis:
    parts = urlsplit(url)
    options = {name: values[-1] for name, values in parse_qs(parts.query).items()}
    primary_name, _, db = parts.path.strip("/").partition("/")
    transport = {**_TIMEOUTS, "ssl": parts.scheme.startswith("rediss")}
    own_login = {"username": options.get("sentinelUsername"), "password": options.get("sentinelPassword")}
    sentinel = Sentinel(sentinels, sentinel_kwargs={**transport, **own_login})
    login: dict[str, Any] = {"username": unquote(parts.username or ""), "password": unquote(parts.password or "")}
    primary: Redis = sentinel.master_for(unquote(primary_name), db=int(db or 0), **login, **transport)
    return primary
