import { describeEnd, describeTask } from "./event.ts";
import { execute, exitLike } from "./execute.ts";
import type { RunOptions } from "./options.ts";
import { report, send } from "./report.ts";
import { meterTransfers } from "./transfers.ts";

/** A shorter task is over before anyone could use its start event, and sending one would disturb its timing. */
const ANNOUNCE_AFTER_MS = 5_000;

export async function wrap(command: [string, ...string[]], options: RunOptions): Promise<never> {
  const task = await describeTask(options);
  const transfers = meterTransfers(options);

  const startMs = Date.now();
  const started = { ...task, startedAt: new Date(startMs).toISOString() };
  const announcement = setTimeout(() => {
    // The final event says all that this one does, so losing this one is not worth a warning.
    if (options.out === undefined) send({ ...started, status: "running" }, options).catch(() => {});
  }, ANNOUNCE_AFTER_MS);
  const outcome = await execute(command).catch((error: NodeJS.ErrnoException) => exitUnstarted(command[0], error));
  clearTimeout(announcement);

  const { durationSeconds } = outcome;
  const finishedAt = new Date(startMs + durationSeconds * 1000).toISOString();
  const usage = { ...outcome.usage, ...transfers() };
  await report({ ...started, finishedAt, durationSeconds, ...describeEnd(outcome, task), usage }, options);
  return exitLike(outcome);
}

/** With a shell's exit codes. Nothing ran, so there is no event. */
function exitUnstarted(program: string, { code }: NodeJS.ErrnoException): never {
  console.error(`runcast: ${program}: ${code === "ENOENT" ? "command not found" : `cannot be run (${code})`}`);
  process.exit(code === "ENOENT" ? 127 : 126);
}
