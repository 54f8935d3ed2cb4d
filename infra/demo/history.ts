import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { eventSchema, isSucceeded, type SucceededEvent } from "@runcast/contract";

export const HISTORY_FILE = fileURLToPath(new URL("history.jsonl", import.meta.url));
export const WORKFLOW = "archive";
export const ROUNDS = 100;

/** From this round on, `compress` really ran at a higher gzip level. Nothing in its events says so. */
export const SLOWDOWN = { task: "compress", fromRound: 56, levelBefore: 4, levelAfter: 6 };

/** The recorded runs, moved in time so that the last of them has just finished. */
export function recordedHistory(): SucceededEvent[] {
  const lines = readFileSync(HISTORY_FILE, "utf8").trim().split("\n");
  const events = lines.map((line) => eventSchema.parse(JSON.parse(line))).filter(isSucceeded);
  const shiftMs = Date.now() - Date.parse(events.at(-1)!.finishedAt!);
  const moved = (time: string | undefined) => new Date(Date.parse(time!) + shiftMs).toISOString();
  return events.map((event) => ({ ...event, startedAt: moved(event.startedAt), finishedAt: moved(event.finishedAt) }));
}
