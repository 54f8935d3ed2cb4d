import { isIP } from "node:net";
import { Cluster, Redis, type RedisOptions } from "ioredis";
import type { Node, RedisAddress } from "./address.ts";

/** To one server, to whichever server the sentinels name, or to all of a cluster. */
export type Connection = Redis | Cluster;

export interface ConnectionOptions {
  /**
   * What becomes of a command while Redis is away: it is refused at once, it waits for the next attempt to connect, or
   * it waits for as long as it takes. Only in the last case can a command be sent twice.
   */
  whileAway: "refuse" | "try once" | "wait";
  /** A connection that owes a reply and is silent for this long counts as lost. */
  silenceMs?: number;
}

/** Every blocking read ends well within this. */
const SILENCE_MS = 5_000;

const reconnectDelayMs = (attempt: number) => Math.min(attempt * 50, 500);

/** Asks a lone host whether it is a node of a cluster. Rejects if it cannot be reached. */
export async function identify(address: RedisAddress): Promise<RedisAddress> {
  if (address.kind) return address;
  const probe = new Redis({
    ...nodeOptions(address),
    ...serverOptions(address.nodes[0], address),
    enableReadyCheck: false,
    retryStrategy: null,
  });
  let failure: unknown;
  probe.on("error", (error) => (failure ??= error));
  try {
    // Unlike INFO, HELLO is open to every ACL user.
    const facts = (await probe.hello()) as unknown[];
    const mode = facts[facts.indexOf("mode") + 1];
    if (mode === "sentinel") throw new Error("it is a sentinel, whose address is redis+sentinel://HOST:PORT/PRIMARY");
    return { ...address, kind: mode === "cluster" ? "cluster" : "server" };
  } catch (error) {
    throw failure ?? error;
  } finally {
    probe.disconnect();
  }
}

/** A connection to an identified address. It connects again for as long as it takes, and follows failovers. */
export function openConnection(address: RedisAddress, { whileAway, silenceMs }: ConnectionOptions): Connection {
  const options = {
    ...nodeOptions(address, silenceMs),
    maxRetriesPerRequest: whileAway === "wait" ? null : 0,
    // The check needs INFO, which a scheduler's ACL user may lack.
    enableReadyCheck: whileAway !== "try once",
  };
  if (address.kind === "cluster") return openCluster(address, options, whileAway);
  const where: Pick<RedisOptions, "host" | "sentinels"> = address.sentinel
    ? sentinelOptions(address)
    : serverOptions(address.nodes[0], address);
  return new Redis({
    ...options,
    ...where,
    enableOfflineQueue: whileAway !== "refuse",
    retryStrategy: reconnectDelayMs,
    // After a failover the address leads to the new primary, while an open connection stays with the old one.
    reconnectOnError: (error) => /READONLY|UNBLOCKED/.test(error.message),
  });
}

/** The oldest items of a list, waiting up to `seconds` for the first. It needs a connection of its own. */
export async function popOldest(blocking: Connection, list: string, count: number, seconds: number): Promise<string[]> {
  const popped = (await blocking.call("blmpop", [seconds, 1, list, "RIGHT", "COUNT", count])) as
    | [string, string[]]
    | null;
  return popped?.[1] ?? [];
}

/** Sends all the commands that `send` issues in one write. A write costs more than a small command does. */
export function inOneWrite<T>(connection: Connection, send: () => T): T {
  const stream = connection instanceof Redis ? (connection.stream as Redis["stream"] | undefined) : undefined;
  stream?.cork();
  try {
    return send();
  } finally {
    stream?.uncork();
  }
}

/** The servers that take writes. */
export function primariesOf(connection: Connection): Redis[] {
  return connection instanceof Cluster ? connection.nodes("master") : [connection];
}

/** What all nodes share. It names no host, so TLS checks each node's certificate against the host that was dialled. */
function nodeOptions({ username, password, db, tls }: RedisAddress, silenceMs = SILENCE_MS) {
  return {
    username,
    password,
    db,
    tls,
    protocol: 2,
    connectTimeout: SILENCE_MS,
    socketTimeout: silenceMs,
  } satisfies RedisOptions;
}

/** Managed services route by the name in the TLS greeting (SNI), which Node sends only when it is given one. */
function serverOptions({ host, port }: Node, { tls }: RedisAddress) {
  return { host, port, tls: tls && { ...tls, servername: isIP(host) ? undefined : host } } satisfies RedisOptions;
}

function sentinelOptions({ nodes, sentinel, tls }: RedisAddress) {
  return {
    sentinels: nodes,
    name: sentinel?.primaryName,
    sentinelUsername: sentinel?.username,
    sentinelPassword: sentinel?.password,
    sentinelTLS: tls,
    enableTLSForSentinelMode: tls !== undefined,
    sentinelCommandTimeout: SILENCE_MS,
    sentinelRetryStrategy: reconnectDelayMs,
  } satisfies RedisOptions;
}

function openCluster(address: RedisAddress, redisOptions: RedisOptions, whileAway: ConnectionOptions["whileAway"]) {
  const cluster = new Cluster(address.nodes, {
    redisOptions,
    clusterRetryStrategy: reconnectDelayMs,
    slotsRefreshTimeout: SILENCE_MS,
    enableReadyCheck: redisOptions.enableReadyCheck,
    // Certificates name hosts, so names must reach TLS unresolved.
    dnsLookup: (host, found) => found(null, host),
    ...(whileAway !== "wait" && { retryDelayOnFailover: 0, retryDelayOnClusterDown: 0 }),
  });
  cluster.on("+node", ({ options }: Redis) => Object.assign(options, serverOptions(options as Node, address)));
  // Commands must be able to wait for the first connection to a node, but not for a cluster that is away as a whole.
  if (whileAway !== "wait") {
    cluster.on("close", () => (cluster.options.enableOfflineQueue = false));
    cluster.on("ready", () => (cluster.options.enableOfflineQueue = true));
  }
  return cluster;
}
