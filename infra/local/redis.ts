import { randomBytes } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensurePrograms } from "./programs.ts";
import { freePort, LOOPBACK, LocalServer } from "./server.ts";

export interface RedisOptions {
  port?: number;
  password?: string;
  /** Lines of redis.conf, which override the defaults. */
  config?: string[];
}

export type LocalRedis = LocalServer & { url: string; port: number; password: string };

/** A Redis on loopback as Runcast wants it (password, AOF, no eviction), with its data in a new temporary folder. */
export async function startLocalRedis(options: RedisOptions = {}): Promise<LocalRedis> {
  ensurePrograms("redis-server");
  const { port = await freePort(), password = randomBytes(16).toString("hex"), config = [] } = options;
  const folder = mkdtempSync(join(tmpdir(), "runcast-redis-"));
  const defaults = [`bind ${LOOPBACK}`, `port ${port}`, `requirepass ${password}`, "appendonly yes", 'save ""'];
  writeFileSync(join(folder, "redis.conf"), [...defaults, ...config].join("\n"));

  const ready = /Ready to accept connections/;
  const server = new LocalServer({ program: "redis-server", args: ["redis.conf"], folder, ready });
  await server.start();
  return Object.assign(server, { url: `redis://:${password}@${LOOPBACK}:${port}`, port, password });
}
