import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { ensurePrograms } from "../../infra/local/programs.ts";
import { type LocalRedis, startLocalRedis } from "../../infra/local/redis.ts";
import { freePort, LOOPBACK, LocalServer } from "../../infra/local/server.ts";
import { eventually } from "./system.ts";

/** How long a primary may be silent before it is replaced. Shorter, and a busy machine would cause failovers itself. */
const FAILURE_MS = 2_000;

/** Redis servers among which a replica takes over from a primary that dies. */
export interface Topology {
  url: string;
  servers: LocalRedis[];
  /** The server that takes the writes to a key. */
  primaryOf(key: string): Promise<LocalRedis>;
  /** Resolves once every server is up, and every replica has caught up with its primary. */
  whole(): Promise<unknown>;
  remove(): Promise<unknown>;
}

export async function redisCli(password: string, ...args: (string | number)[]): Promise<string> {
  ensurePrograms("redis-cli");
  const env = { ...process.env, REDISCLI_AUTH: password, REDISCLI_CLUSTER_YES: "1" };
  return (await promisify(execFile)("redis-cli", args.map(String), { env, maxBuffer: 2 ** 26 })).stdout;
}

/** Talks to one server, even if it is a node of a cluster. */
export async function withServer<T>({ url }: { url: string }, work: (redis: Redis) => Promise<T>): Promise<T> {
  const redis = new Redis(url, { maxRetriesPerRequest: 0, protocol: 2, socketTimeout: 10_000 }).on("error", () => {});
  try {
    return await work(redis);
  } finally {
    redis.disconnect();
  }
}

export const hostOf = ({ port }: { port: number }) => `${LOOPBACK}:${port}`;

const replicating = (password: string) => [`masterauth ${password}`, "repl-diskless-sync-delay 0"];
const infoOf = (server: LocalRedis) => withServer(server, (redis) => redis.info("replication"));

async function replicasAreUp(servers: LocalRedis[], replicas: number): Promise<boolean> {
  return (await Promise.all(servers.map(infoOf))).filter((info) => info.includes("link_status:up")).length === replicas;
}

export async function startClusterNode(password: string, config: string[] = []): Promise<LocalRedis> {
  const cluster = ["cluster-enabled yes", `cluster-port ${await freePort()}`, `cluster-node-timeout ${FAILURE_MS}`];
  const eager = ["cluster-replica-validity-factor 0", "cluster-allow-replica-migration no"];
  return startLocalRedis({ password, config: [...cluster, ...eager, ...replicating(password), ...config] });
}

/** Three primaries, with `replicas` each. */
export async function startCluster({ replicas = 0, config = [] as string[] } = {}) {
  const password = randomBytes(16).toString("hex");
  const servers: LocalRedis[] = [];
  while (servers.length < 3 * (1 + replicas)) servers.push(await startClusterNode(password, config));
  await redisCli(password, "--cluster", "create", ...servers.map(hostOf), "--cluster-replicas", replicas);

  const isWhole = async () => {
    const views = await Promise.all(
      servers.map((server) =>
        withServer(server, (redis) => Promise.all([redis.cluster("INFO"), redis.cluster("NODES")])),
      ),
    );
    const agrees = ([info, nodes]: [string, unknown]) =>
      info.includes("cluster_state:ok") &&
      !String(nodes).includes("fail") &&
      (String(nodes).match(/slave/g)?.length ?? 0) === 3 * replicas;
    return views.every(agrees) && replicasAreUp(servers, 3 * replicas);
  };
  const cluster = {
    url: servers[0]!.url,
    password,
    servers,
    primaryOf: (key: string) =>
      eventually(`the primary of ${key}`, async () => {
        const replies = servers.map((server) => withServer(server, (redis) => redis.exists(key)).then(() => server));
        return Promise.any(replies);
      }),
    whole: () => eventually("the cluster to be whole", isWhole),
    remove: () => Promise.all(servers.map((server) => server.remove())),
  } satisfies Topology & { password: string };
  await cluster.whole();
  return cluster;
}

/** A primary, its replica, and three sentinels that have a password of their own. */
export async function startSentinels(): Promise<Topology> {
  const [password, sentinelPassword] = [randomBytes(16).toString("hex"), randomBytes(16).toString("hex")];
  const first = await startLocalRedis({ password, config: replicating(password) });
  const config = [...replicating(password), `replicaof ${LOOPBACK} ${first.port}`];
  const servers = [first, await startLocalRedis({ password, config })];
  await eventually("the replica", () => replicasAreUp(servers, 1));

  const sentinels: (LocalServer & { port: number; url: string })[] = [];
  while (sentinels.length < 3) {
    const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), "runcast-sentinel-"))];
    const lines = [
      `bind ${LOOPBACK}`,
      `port ${port}`,
      `requirepass ${sentinelPassword}`,
      `sentinel monitor runcast ${LOOPBACK} ${first.port} 2`,
      `sentinel auth-pass runcast ${password}`,
      `sentinel down-after-milliseconds runcast ${FAILURE_MS}`,
      `sentinel failover-timeout runcast ${2 * FAILURE_MS}`,
    ];
    writeFileSync(join(folder, "sentinel.conf"), lines.join("\n"));
    const args = ["sentinel.conf", "--sentinel"];
    const sentinel = new LocalServer({ program: "redis-server", args, folder, ready: /\+monitor/ });
    await sentinel.start();
    sentinels.push(Object.assign(sentinel, { port, url: `redis://:${sentinelPassword}@${hostOf({ port })}` }));
  }

  const isWhole = async () => {
    const views = await Promise.all(sentinels.map((each) => withServer(each, (redis) => redis.info("sentinel"))));
    return views.every((view) => /status=ok.*slaves=1,sentinels=3/.test(view)) && replicasAreUp(servers, 1);
  };
  const topology: Topology = {
    url: `redis+sentinel://:${password}@${sentinels.map(hostOf).join()}/runcast?sentinelPassword=${sentinelPassword}`,
    servers,
    async primaryOf() {
      const ask = (redis: Redis) => redis.call("SENTINEL", "get-master-addr-by-name", "runcast");
      const [, port] = (await withServer(sentinels[0]!, ask)) as string[];
      return servers.find((server) => server.port === Number(port))!;
    },
    whole: () => eventually("the sentinels to see both servers", isWhole),
    remove: () => Promise.all([...sentinels, ...servers].map((server) => server.remove())),
  };
  await topology.whole();
  return topology;
}

/** The ACL users that the docs give, each as its name and its rules. */
export function documentedUsers(password: string): string[] {
  const lines = readFileSync("docs/configuration.md", "utf8").matchAll(/^ACL SETUSER (.*)$/gm);
  return Array.from(lines, ([, rules]) => rules!.replace("PASSWORD", password));
}
