import { appendFileSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { TaskEventInput } from "@runcast/contract";
import type { RunOptions } from "./options.ts";

/** The longest that a hung Runcast can hold up the pipeline. */
const SEND_TIMEOUT_MS = 3_000;

export async function send(event: TaskEventInput, options: RunOptions): Promise<void> {
  const { connect } = await import("../connection.ts");
  const { rejected } = await connect(options).publish(event, { timeoutMs: SEND_TIMEOUT_MS });
  if (rejected[0]) throw new Error(rejected[0].reason);
}

/** Sends the event or appends it to `--out`, and failing that keeps it for later. Never throws. */
export async function report(event: TaskEventInput, options: RunOptions): Promise<void> {
  try {
    if (options.out === undefined) await send(event, options);
    else append(event, options.out);
  } catch (error) {
    console.error(`runcast: the event was not delivered: ${(error as Error).message}\nruncast: ${keep(event)}`);
  }
}

/** Returns what to tell the user. */
function keep(event: TaskEventInput): string {
  try {
    const file = join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "runcast", "unsent.jsonl");
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    append(event, file);
    return `it is kept; send it later with: runcast import ${file}`;
  } catch {
    return `it could not be kept either, so here it is: ${JSON.stringify(event)}`;
  }
}

/** One write in append mode, so that parallel tasks can share the file. */
function append(event: TaskEventInput, file: string): void {
  appendFileSync(file, `${JSON.stringify(event)}\n`);
}
