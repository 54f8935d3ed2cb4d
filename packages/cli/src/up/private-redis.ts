import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { readConfig, type Service, storedSecret, waitUntil, writePrivateFile } from "@runcast/service-kit";
import { z } from "zod";

export const privateRedisSchema = z.object({ redisServer: z.string().default("redis-server") });

const LOOPBACK = "127.0.0.1";
const ORPHAN_WAIT_MS = 60_000;
const COMMAND_NOT_FOUND = 127;

/** Redis is told to stop when standard input closes, which it does even if this process is killed outright. */
const TIED_TO_PARENT = 'exec 3<&0; (read _ <&3; kill $$) >/dev/null 2>&1 & exec "$0" redis.conf';

/** Runs a Redis in the data folder for as long as the service runs, and gives its address. */
export async function startPrivateRedis(service: Service): Promise<string> {
  const program = readConfig(privateRedisSchema, service.env).redisServer;
  const folder = resolve(service.config.dataDir, "redis");
  const password = storedSecret(resolve(folder, "password"));
  const configPath = resolve(folder, "redis.conf");

  // The port stays the same over restarts where it can, so that callers need not look it up again.
  const lastPort = existsSync(configPath) ? Number(/^port (\d+)/m.exec(readFileSync(configPath, "utf8"))?.[1] ?? 0) : 0;
  // A killed run's Redis may still be writing its files. It removes its pid file last; a killed one frees its port.
  const isGone = async () => !existsSync(resolve(folder, "redis.pid")) || (await freePort(lastPort)) !== undefined;
  await waitUntil(ORPHAN_WAIT_MS, isGone);
  const port = (await freePort(lastPort)) ?? (await freePort(0));
  const settings = [`bind ${LOOPBACK}`, `port ${port}`, `requirepass ${password}`, "pidfile redis.pid"];
  const durability = ["appendonly yes", "appendfsync everysec", 'save ""', "maxmemory-policy noeviction"];
  writePrivateFile(configPath, `${[...settings, ...durability].join("\n")}\n`);

  let server = await launch(program, folder);
  service.onStop(() => server.stop());
  void (async () => {
    for (await server.exited; !service.stopping.aborted; await server.exited) {
      service.log.error("the private Redis has ended; starting it again");
      server = await launch(program, folder);
    }
  })();
  return `redis://:${password}@${LOOPBACK}:${port}`;
}

/** Resolves once Redis has loaded its data. */
async function launch(program: string, folder: string) {
  // Detached, so that Ctrl-C reaches only Runcast, which stops Redis last.
  const child = spawn("sh", ["-c", `umask 077; ${TIED_TO_PARENT} 2>&1`, program], { cwd: folder, detached: true });
  const exited = once(child, "exit");
  const lastLines: string[] = [];
  const ready = new Promise((resolveReady) =>
    createInterface(child.stdout).on("line", (line) => {
      if (lastLines.push(line) > 3) lastLines.shift();
      if (line.includes("Ready to accept connections")) resolveReady(true);
    }),
  );
  if ((await Promise.race([ready, exited])) !== true) {
    throw new Error(
      child.exitCode === COMMAND_NOT_FOUND
        ? `${program} is not installed: install Redis 7 or later (apt install redis-server, brew install redis), or give --redis`
        : `the private Redis in ${folder} did not start: ${lastLines.join(" ")}`,
    );
  }
  const stop = () => {
    child.stdin.end();
    return exited;
  };
  return { exited, stop };
}

/** The port if it is free, or any free one for 0. */
async function freePort(port: number): Promise<number | undefined> {
  const probe = createServer().listen(port, LOOPBACK);
  try {
    await once(probe, "listening");
  } catch {
    return undefined;
  }
  const bound = (probe.address() as AddressInfo).port;
  await once(probe.close(), "close");
  return bound;
}
