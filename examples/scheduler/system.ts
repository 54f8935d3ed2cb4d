import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { RuncastClient, type TaskEventInput } from "@runcast/client";

const RUNCAST = fileURLToPath(new URL("../../dist/runcast.js", import.meta.url));
const BATCH_ITEMS = 1_000;
const POLL_MS = 250;

/** Any history that Runcast can read. */
export function readHistory(files: string[]): TaskEventInput[] {
  const lines = execFileSync(process.execPath, [RUNCAST, "convert", ...files], {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  return lines
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line) as TaskEventInput);
}

/** Lends a client of a new system that has learned `history` and nothing else. Its questions go over Redis RPC. */
export async function withSystem<T>(
  history: TaskEventInput[],
  work: (client: RuncastClient) => Promise<T>,
): Promise<T> {
  const data = mkdtempSync(join(tmpdir(), "runcast-example-"));
  // The caller's settings could point at a real system's Redis or Kafka.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("RUNCAST_")));
  const up = spawn(process.execPath, [RUNCAST, "up", "--data", data, "--port", "0"], {
    env: { ...env, RUNCAST_LOG_LEVEL: "warn" },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const ended = once(up, "close");
  let client: RuncastClient | undefined;
  try {
    const endpoints = join(data, "endpoints.json");
    while (!existsSync(endpoints)) {
      if (up.exitCode !== null) throw new Error("runcast up did not start");
      await setTimeout(POLL_MS);
    }
    client = new RuncastClient({ ...JSON.parse(readFileSync(endpoints, "utf8")), timeoutMs: 60_000 });
    await learn(client, history);
    return await work(client);
  } finally {
    client?.close();
    up.kill();
    await ended;
    rmSync(data, { recursive: true, force: true });
  }
}

async function learn(client: RuncastClient, history: TaskEventInput[]): Promise<void> {
  const rejected = await inBatches(history, async (batch) => (await client.publish(batch)).rejected);
  if (rejected[0]) throw new Error(`${rejected.length} events were rejected: ${rejected[0].reason}`);
  while (!(await client.get<{ settled: boolean }>("/v1/status")).settled) await setTimeout(POLL_MS);
}

export async function inBatches<Item, Result>(
  items: Item[],
  ask: (batch: Item[]) => Promise<Result[]>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let at = 0; at < items.length; at += BATCH_ITEMS)
    results.push(...(await ask(items.slice(at, at + BATCH_ITEMS))));
  return results;
}
