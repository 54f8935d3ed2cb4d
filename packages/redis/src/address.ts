export interface Node {
  host: string;
  port: number;
}

export interface Credentials {
  username?: string;
  password?: string;
}

/** Where a Redis is. Plain JSON, so that it can be handed to a thread. */
export interface RedisAddress extends Credentials {
  /** The server, some nodes of a cluster, or the sentinels. */
  nodes: [Node, ...Node[]];
  /** Unknown for a lone host until it has been asked, since that may be any node of a cluster. */
  kind?: "server" | "cluster" | "sentinel";
  db: number;
  /** Present for TLS. `ca` is PEM, in place of Node's own authorities. */
  tls?: { ca?: string };
  sentinel?: Credentials & { primaryName: string };
}

export const ADDRESS_FORMS =
  "redis://:PASSWORD@HOST:PORT or redis+sentinel://:PASSWORD@HOST:PORT,HOST:PORT/PRIMARY, with rediss for TLS";

/** A URL has room for one host only, so the list of hosts is cut out before the rest is parsed. */
const PARTS = /^redis(s?)(\+sentinel)?:\/\/([^/?#]*@)?([^/?#@]+)(.*)$/;
const REDIS_PORT = 6_379;
const SENTINEL_PORT = 26_379;

/** Undefined for text that is no address. It throws nothing, since an error might quote the password. */
export function parseAddress(text: string, ca?: string): RedisAddress | undefined {
  const [, secure, viaSentinel, user = "", hosts, rest] = PARTS.exec(text) ?? [];
  if (!hosts) return undefined;
  try {
    const urls = hosts.split(",").map((host) => new URL(`redis://${user}${host}${rest}`));
    const { username, password, pathname, searchParams } = urls[0]!;
    const path = pathname.split("/").filter(Boolean).map(decodeURIComponent);
    const primaryName = viaSentinel && path.shift();
    const db = Number(path[0] ?? searchParams.get("db") ?? 0);
    if (!Number.isInteger(db) || (viaSentinel && !primaryName) || urls.some(({ hostname }) => !hostname)) {
      return undefined;
    }
    const nodes = urls.map(({ hostname, port }) => ({
      host: hostname.replace(/[[\]]/g, ""),
      port: Number(port || (viaSentinel ? SENTINEL_PORT : REDIS_PORT)),
    }));
    const option = (name: string) => searchParams.get(name) ?? undefined;
    return {
      nodes: nodes as RedisAddress["nodes"],
      kind: viaSentinel ? "sentinel" : nodes.length > 1 ? "cluster" : undefined,
      username: decodeURIComponent(username) || option("username"),
      password: decodeURIComponent(password) || option("password"),
      db,
      tls: secure ? { ca } : undefined,
      sentinel: primaryName
        ? { primaryName, username: option("sentinelUsername"), password: option("sentinelPassword") }
        : undefined,
    };
  } catch {
    return undefined;
  }
}

/** The hosts alone, which are safe to show. */
export function describeAddress({ nodes }: RedisAddress): string {
  return nodes.map(({ host, port }) => `${host}:${port}`).join();
}
