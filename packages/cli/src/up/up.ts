import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { ENDPOINTS_FILE, type Endpoints } from "@runcast/contract";
import { dashboardLink } from "@runcast/dashboard";
import { forwardToCollector, startPredictor } from "@runcast/predictor";
import {
  type Environment,
  readConfig,
  runProcess,
  startThread,
  withVariables,
  writePrivateFile,
} from "@runcast/service-kit";
import { connectStore, redisSchema } from "@runcast/store";
import { lockFolder } from "./folder-lock.ts";
import { startPrivateRedis } from "./private-redis.ts";

const DEFAULT_PORT = 7860;

/** The predictor has the main thread and the port. Folding and training run beside it, and never delay an answer. */
export function up(options: Environment): Promise<void> {
  const env = withVariables(process.env, options);
  return runProcess("predictor", env, async (service) => {
    const { dataDir } = service.config;
    await lockFolder(service, dataDir);
    const endpointsPath = join(dataDir, ENDPOINTS_FILE);
    rmSync(endpointsPath, { force: true });

    const redis = readConfig(redisSchema.partial(), env).redisUrl ?? (await startPrivateRedis(service));
    env.RUNCAST_REDIS_URL = redis;
    // Before the threads start, so that old data is upgraded once and not by each of them.
    const store = await connectStore(service);
    // The lock on the data folder makes this unique.
    const identity = `${hostname()}:${resolve(dataDir)}`;
    const entry = new URL("./background.worker.js", import.meta.url);
    const [background, view] = await Promise.all([
      startThread(service, "collector and trainer", entry, identity),
      startPredictor(service, store),
    ]);
    forwardToCollector(service, background, view);
    const http = await service.listen(DEFAULT_PORT);

    writePrivateFile(endpointsPath, `${JSON.stringify({ http, redis, ...service.tokens } satisfies Endpoints)}\n`);
    service.onStop(() => rmSync(endpointsPath, { force: true }));
    console.log(`Runcast is ready at ${http}
Its tokens and its Redis address are in ${endpointsPath}
Dashboard: ${dashboardLink({ http, token: service.token })}
That link works for an hour; \`runcast dashboard\` prints another.`);
  });
}
