import { execFileSync } from "node:child_process";
import type { RuncastClient, TaskEventInput } from "@runcast/client";
import { RUNCAST, startThrowawaySystem } from "../../infra/local/runcast.ts";

const BATCH_ITEMS = 1_000;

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
  const system = await startThrowawaySystem();
  const { client } = system;
  try {
    const rejected = await inBatches(history, async (batch) => (await client.publish(batch)).rejected);
    if (rejected[0]) throw new Error(`${rejected.length} events were rejected: ${rejected[0].reason}`);
    await system.settle(Number.POSITIVE_INFINITY);
    return await work(client);
  } finally {
    await system.remove();
  }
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
