// A queue is shared by workflows, which are folded apart. So its jobs are kept beside the folds, in the first shard.
// Their order of arrival does not matter, and so they need no fold of their own.
import type { TaskEvent } from "@runcast/contract";
import { keyOf, reportOf, STEP, showsWait } from "@runcast/waits";
import { script } from "../script.ts";
import type { Store } from "../store.ts";

/** Over all clusters. */
export const MAX_QUEUE_JOBS = { maxOpen: 100_000, maxEnded: 50_000 };
/** Keeps each script short. */
export const JOBS_PER_CALL = 500;

const record = script("queues/record");
const forget = script("queues/forget");

/** Tells the queues of these events. It must come before their source's position moves, and may be repeated. */
export async function recordJobs({ home }: Store, events: TaskEvent[], bounds = MAX_QUEUE_JOBS): Promise<void> {
  if (events.length === 0 || !(events.some(showsWait) || (await home.redis.exists(home.keys.openJobs)))) return;
  const nowMs = Date.now();
  for (let from = 0; from < events.length; from += JOBS_PER_CALL) {
    const args = events.slice(from, from + JOBS_PER_CALL).flatMap((event) => {
      const report = reportOf(event, nowMs);
      const atMs = report.endedAtMs ?? report.queuedAtMs ?? nowMs;
      return [keyOf(report), report.step, atMs, Number(showsWait(event)), JSON.stringify(report)];
    });
    await record(home, { ...bounds, endedStep: STEP.ended }, { args });
  }
}

export async function forgetJobs({ home }: Store, keys: string[]): Promise<void> {
  for (let from = 0; from < keys.length; from += JOBS_PER_CALL)
    await forget(home, {}, { args: keys.slice(from, from + JOBS_PER_CALL) });
}
