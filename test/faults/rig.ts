import { rmSync, statSync, truncateSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { freePort } from "../../infra/local/server.ts";
import { startLocalKafka } from "../support/kafka.ts";
import { startLocalRedis } from "../support/redis.ts";
import { startRelay } from "../support/relay.ts";
import { apiOf, RuncastProcess, temporaryFolder, withRedis } from "../support/system.ts";
import { ownTopic, withAdmin } from "../support/topics.ts";

const TOKEN = "token-of-the-fault-tests";

/** Two collectors, a trainer and a predictor as processes, with a broker and a Redis that are theirs alone. */
export async function startRig() {
  const [kafka, redis] = await Promise.all([
    startLocalKafka({ properties: { "group.min.session.timeout.ms": "1000" } }),
    startLocalRedis({ config: ["auto-aof-rewrite-percentage 0"] }),
  ]);
  const { topic, env: kafkaEnv } = ownTopic(kafka.address);
  await withAdmin(kafka.address, (admin) =>
    admin.createTopics({ topics: [{ topic, numPartitions: 2 }], waitForLeaders: false }),
  );
  const relay = await startRelay(redis.port);
  const dataDir = temporaryFolder();
  const start = async (command: string) =>
    new RuncastProcess([command], {
      ...kafkaEnv,
      RUNCAST_KAFKA_SESSION_SECONDS: "5",
      RUNCAST_REDIS_URL: `redis://:${redis.password}@127.0.0.1:${relay.port}`,
      RUNCAST_TOKEN: TOKEN,
      RUNCAST_DATA_DIR: dataDir,
      RUNCAST_PORT: String(await freePort()),
    }).start();
  const services = await Promise.all([start("collector"), start("collector"), start("trainer"), start("predictor")]);
  const [first, second, trainer, predictor] = services;
  const apiAt = ({ http }: RuncastProcess) => apiOf({ http, redis: redis.url, token: TOKEN });

  return {
    kafka,
    redis,
    relay,
    topic,
    services,
    collectors: [first, second],
    trainer,
    predictor,
    apiAt,
    api: apiAt(predictor),
    /** Notes where Redis's append-only file ends. The function it gives cuts it back there, as a power cut would. */
    async markRedisFile(): Promise<() => void> {
      const [, dir = ""] = (await withRedis(redis.url, (connection) => connection.config("GET", "dir"))) as string[];
      const folder = join(dir, "appendonlydir");
      const path = join(folder, (await readdir(folder)).find((name) => name.endsWith(".incr.aof"))!);
      const { size } = statSync(path);
      return () => truncateSync(path, size);
    },
    async remove() {
      await Promise.all(services.map((service) => service.end("SIGKILL")));
      relay.close();
      await Promise.all([kafka.remove(), redis.remove()]);
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;
