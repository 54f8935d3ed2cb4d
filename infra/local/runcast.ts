import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { RuncastClient } from "@runcast/client";
import { ENDPOINTS_FILE, endpointsSchema } from "@runcast/contract";
import type { Status } from "@runcast/store";
import { ensurePrograms } from "./programs.ts";
import { LocalServer } from "./server.ts";

export const RUNCAST = fileURLToPath(new URL("../../dist/runcast.js", import.meta.url));

const TIMEOUT_MS = 60_000;
const POLL_MS = 10;

/** `runcast up` in a throwaway folder. */
export async function startThrowawaySystem() {
  ensurePrograms("redis-server");
  const folder = mkdtempSync(join(tmpdir(), "runcast-up-"));
  // Settings left in the shell could pour made-up events into a real system.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("RUNCAST_")));
  const args = [RUNCAST, "up", "--data", folder, "--port", "0"];
  const server = new LocalServer({ program: process.execPath, args, env, folder, ready: /ready at/ });
  await server.start();

  const endpoints = endpointsSchema.parse(JSON.parse(readFileSync(join(folder, ENDPOINTS_FILE), "utf8")));
  const client = new RuncastClient({ ...endpoints, timeoutMs: TIMEOUT_MS });
  return {
    endpoints,
    /** With this, commands and the Python client find it. */
    env: { ...env, RUNCAST_DATA_DIR: folder },
    client,
    /** Real tasks leave the trainer time between them, which a history streamed at full speed would not. */
    async settle(timeoutMs = TIMEOUT_MS): Promise<void> {
      const deadlineMs = Date.now() + timeoutMs;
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

export type ThrowawaySystem = Awaited<ReturnType<typeof startThrowawaySystem>>;
