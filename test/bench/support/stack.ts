import { rmSync } from "node:fs";
import { startLocalRedis } from "../../../infra/local/redis.ts";
import { apiOf, RuncastProcess, temporaryFolder } from "../../support/system.ts";

const TOKEN = "token-of-the-benchmarks";

export const SERVICES = ["collector", "trainer", "predictor"] as const;
export type ServiceName = (typeof SERVICES)[number];

export type Stack = Awaited<ReturnType<typeof startStack>>;

/** The three services as processes with default settings, and a Redis with AOF that is theirs alone. */
async function startStack(env: Record<string, string>) {
  const redis = await startLocalRedis();
  const dataDir = temporaryFolder();
  const settings = { RUNCAST_REDIS_URL: redis.url, RUNCAST_TOKEN: TOKEN, RUNCAST_DATA_DIR: dataDir, RUNCAST_PORT: "0" };
  const processOf = (name: ServiceName) => new RuncastProcess([name], { ...settings, ...env });
  const processes = {
    collector: processOf("collector"),
    trainer: processOf("trainer"),
    predictor: processOf("predictor"),
  };
  const api = (name: ServiceName) => apiOf({ http: processes[name].http, redis: redis.url, token: TOKEN });
  return {
    redisUrl: redis.url,
    processes,
    api,
    async remove() {
      await Promise.all(SERVICES.map((name) => processes[name].end()));
      await redis.remove();
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

export async function withStack<T>(env: Record<string, string>, work: (stack: Stack) => Promise<T>): Promise<T> {
  const stack = await startStack(env);
  try {
    await Promise.all(SERVICES.map((name) => stack.processes[name].start()));
    return await work(stack);
  } finally {
    await stack.remove();
  }
}
