import { readFileSync, rmSync } from "node:fs";
import { startLocalRedis } from "../../../infra/local/redis.ts";
import { apiOf, RuncastProcess, temporaryFolder } from "../../support/system.ts";

const TOKEN = "token-of-the-benchmarks";
/** Linux counts CPU time in hundredths of a second. */
const TICKS_PER_SECOND = 100;

export const SERVICES = ["collector", "trainer", "predictor"] as const;
export type ServiceName = (typeof SERVICES)[number];

export type Stack = Awaited<ReturnType<typeof startStack>>;

/** The CPU time of a process so far, with all its threads. Linux only. */
export function cpuSeconds({ pid }: { pid?: number }): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ").slice(11, 13).map(Number);
  return (user! + system!) / TICKS_PER_SECOND;
}

/** The three services as processes with default settings, and a Redis with AOF that is theirs alone. */
async function startStack(env: Record<string, string>) {
  const redis = await startLocalRedis();
  const dataDir = temporaryFolder();
  const settings = { RUNCAST_REDIS_URL: redis.url, RUNCAST_TOKEN: TOKEN, RUNCAST_DATA_DIR: dataDir, RUNCAST_PORT: "0" };
  const all: RuncastProcess[] = [];
  const processOf = (name: ServiceName) => all[all.push(new RuncastProcess([name], { ...settings, ...env })) - 1]!;
  const processes = {
    collector: processOf("collector"),
    trainer: processOf("trainer"),
    predictor: processOf("predictor"),
  };
  const apiAt = ({ http }: RuncastProcess) => apiOf({ http, redis: redis.url, token: TOKEN });
  return {
    redis,
    processes,
    apiAt,
    api: (name: ServiceName) => apiAt(processes[name]),
    startAnother: (name: ServiceName) => processOf(name).start(),
    async remove() {
      await Promise.all(all.map((each) => each.end()));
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
