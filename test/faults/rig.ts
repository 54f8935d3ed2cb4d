import { rmSync } from "node:fs";
import { freePort } from "../../infra/local/server.ts";
import { apiOf, RuncastProcess, temporaryFolder } from "../support/system.ts";
import { ownTopic, withAdmin } from "../support/topics.ts";

const TOKEN = "token-of-the-fault-tests";

export interface RigServers {
  brokers: string;
  redisUrl: string;
  /** The services' way to Redis, where it differs from the test's own. */
  servicesRedisUrl?: string;
}

/** Two collectors, a trainer and a predictor as processes, on a topic with two partitions. */
export async function startRig({ brokers, redisUrl, servicesRedisUrl = redisUrl }: RigServers) {
  const { topic, env: kafkaEnv } = ownTopic(brokers);
  const topics = [{ topic, numPartitions: 2, replicationFactor: brokers.split(",").length }];
  await withAdmin(brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
  const dataDir = temporaryFolder();
  const start = async (command: string) =>
    new RuncastProcess([command], {
      ...kafkaEnv,
      RUNCAST_KAFKA_SESSION_SECONDS: "6",
      RUNCAST_REDIS_URL: servicesRedisUrl,
      RUNCAST_START_TIMEOUT_SECONDS: "120",
      RUNCAST_TOKEN: TOKEN,
      RUNCAST_DATA_DIR: dataDir,
      RUNCAST_PORT: String(await freePort()),
    }).start();
  const services = await Promise.all([start("collector"), start("collector"), start("trainer"), start("predictor")]);
  const [first, second, trainer, predictor] = services;
  const apiAt = ({ http }: RuncastProcess) => apiOf({ http, redis: redisUrl, token: TOKEN });

  return {
    brokers,
    redisUrl,
    topic,
    services,
    collectors: [first, second],
    trainer,
    predictor,
    apiAt,
    api: apiAt(predictor),
    async remove() {
      await Promise.all(services.map((service) => service.end("SIGKILL")));
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;
