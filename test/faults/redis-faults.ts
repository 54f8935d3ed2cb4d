import { readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import type { LocalRedis } from "../support/redis.ts";
import { type Topology, withServer } from "../support/redis-topologies.ts";
import { eventually } from "../support/system.ts";

/** Notes where a server's append-only file ends. The function it gives cuts it back there, as a power cut would. */
export async function markRedisFile(server: LocalRedis): Promise<() => void> {
  const [, dir = ""] = (await withServer(server, (redis) => redis.config("GET", "dir"))) as string[];
  const folder = join(dir, "appendonlydir");
  const path = join(folder, readdirSync(folder).find((name) => name.endsWith(".incr.aof"))!);
  const { size } = statSync(path);
  return () => truncateSync(path, size);
}

export async function replicaOf({ servers }: Topology, primary: LocalRedis): Promise<LocalRedis> {
  return eventually("a replica", async () => {
    const info = await withServer(primary, (redis) => redis.info("replication"));
    return servers.find(({ port }) => info.includes(`port=${port},state=online`));
  });
}

/**
 * Kills a primary, and starts it again once its replica has taken over. With `whileCutOff`, the replica gets none of the
 * writes made until that resolves, and so they are lost.
 */
export async function failOver(topology: Topology, primary: LocalRedis, whileCutOff?: () => Promise<unknown>) {
  const replica = await replicaOf(topology, primary);
  const letIn = (password: string) => withServer(replica, (redis) => redis.config("SET", "masterauth", password));
  if (whileCutOff) {
    await letIn("wrong");
    await withServer(replica, (redis) => redis.call("CLIENT", "KILL", "TYPE", "master"));
    await whileCutOff();
  }
  await primary.kill();
  await letIn(replica.password);
  const infoOf = () => withServer(replica, (redis) => redis.info("replication"));
  await eventually("the replica to take over", async () => (await infoOf()).includes("role:master"));
  await primary.start();
  await topology.whole();
}
