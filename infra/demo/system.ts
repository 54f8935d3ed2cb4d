import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { RuncastClient } from "@runcast/client";
import { ENDPOINTS_FILE, endpointsSchema } from "@runcast/contract";
import type { Status } from "@runcast/store";
import { ensurePrograms } from "../local/programs.ts";
import { LocalServer } from "../local/server.ts";

const TIMEOUT_MS = 60_000;
const POLL_MS = 10;

/** `runcast up` in a throwaway folder. */
export async function startDemoSystem() {
  ensurePrograms("redis-server");
  const folder = mkdtempSync(join(tmpdir(), "runcast-demo-"));
  // Settings left in the shell could pour the demo's events into a real system.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("RUNCAST_")));
  const args = [resolve("dist/runcast.js"), "up", "--data", folder, "--port", "0"];
  const server = new LocalServer({ program: process.execPath, args, env, folder, ready: /ready at/ });
  await server.start();

  const endpoints = endpointsSchema.parse(JSON.parse(readFileSync(join(folder, ENDPOINTS_FILE), "utf8")));
  const client = new RuncastClient({ ...endpoints, timeoutMs: TIMEOUT_MS });
  return {
    endpoints,
    client,
    /** Real tasks leave the trainer time between them, which a history streamed at full speed would not. */
    async settle(): Promise<void> {
      const deadlineMs = Date.now() + TIMEOUT_MS;
      while (!(await client.get<Status>("/v1/status")).settled) {
        if (Date.now() > deadlineMs) throw new Error(`the system did not settle:\n${server.output}`);
        await setTimeout(POLL_MS);
      }
    },
    async remove(): Promise<void> {
      client.close();
      await server.stop();
      await server.remove();
    },
  };
}

export type DemoSystem = Awaited<ReturnType<typeof startDemoSystem>>;
