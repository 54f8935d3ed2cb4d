import { hasEnded, type TaskEventInput } from "@runcast/contract";
import { ExternalSort } from "./external-sort.ts";
import type { Outcome } from "./formats/format.ts";
import { ZONE_STEP_MS } from "./values/time-zone.ts";

/** Readable files round their times and durations to the second. */
const ROUNDING_MS = 1000;

type Numbered = [position: number, outcome: Outcome<TaskEventInput>];

/** Joins the records that several files hold of one attempt, such as a trace's measurements and its report's requests. */
export class RecordMerger {
  readonly #byKey = new ExternalSort<Numbered>();
  #count = 0;

  add(mergeKey: string, outcome: Outcome): void {
    this.#byKey.add(mergeKey, [this.#count++, outcome as Outcome<TaskEventInput>]);
  }

  /** The outcomes in the order in which they came. An attempt's first record has its event, and the others are repeats. */
  *drain(): Iterable<Outcome> {
    const inOrder = new ExternalSort<Outcome>();
    const byBatchJob = new ExternalSort<Numbered>();
    for (const group of this.#byKey.drainGroups()) {
      const attempts: TaskEventInput[] = [];
      for (const [, outcome] of group) {
        const { event } = outcome;
        if (!event) continue;
        const first = attempts.find((other) => isSameAttempt(other, event));
        if (first) {
          fillGaps(first, event);
          [outcome.event, outcome.isRepeat] = [undefined, true];
        } else attempts.push(event);
      }
      for (const [position, outcome] of group) {
        const batchJob = outcome.event?.batchJob;
        if (batchJob) byBatchJob.add(batchJob.name, [position, outcome]);
        else inOrder.add(position, outcome);
      }
    }
    for (const group of byBatchJob.drainGroups()) {
      keepOneSide(group.map(([, outcome]) => outcome));
      for (const [position, outcome] of group) inOrder.add(position, outcome);
    }
    yield* inOrder.drain();
  }
}

/** The engine measures its task best. The batch system adds what the job asked for, and why it was killed. */
function keepOneSide(outcomes: Outcome<TaskEventInput>[]): void {
  const endOf = (side: string) =>
    outcomes.findLast(({ event }) => event?.batchJob?.seenBy === side && hasEnded(event))?.event;
  const [task, job] = [endOf("engine"), endOf("scheduler")];
  if (task && job) {
    const { limits, machine, queue, usage, endReason, startedAt, durationSeconds } = job;
    const times = task.durationSeconds === undefined && !task.finishedAt ? { startedAt, durationSeconds } : {};
    fillGaps(task, { id: task.id, task: task.task, limits, machine, queue, usage, endReason, ...times });
  }
  const repeated = task ? "scheduler" : job && "engine";
  for (const outcome of outcomes) {
    if (outcome.event?.batchJob?.seenBy === repeated) [outcome.event, outcome.isRepeat] = [undefined, true];
  }
}

function isSameAttempt(a: TaskEventInput, b: TaskEventInput): boolean {
  const apartMs = 1000 * Math.abs((a.durationSeconds ?? 0) - (b.durationSeconds ?? 0));
  const moment = a.submittedAt && b.submittedAt ? "submittedAt" : "startedAt";
  const agreeOnTime = isSameInSomeZone(a[moment], b[moment]) || isSameInSomeZone(a.startedAt, b.startedAt);
  return a.status === b.status && apartMs <= ROUNDING_MS && agreeOnTime;
}

/** One file may have local times and the other UTC. A time that is missing agrees with any. */
function isSameInSomeZone(a?: string, b?: string): boolean {
  if (!a || !b) return true;
  const apartMs = Math.abs(Date.parse(a) - Date.parse(b));
  return apartMs < 86_400_000 && (apartMs + ROUNDING_MS) % ZONE_STEP_MS < 2 * ROUNDING_MS;
}

function fillGaps(first: TaskEventInput, later: TaskEventInput): void {
  // The times stay as one file has them, since the other's may be in another zone.
  const times = first.startedAt ? { submittedAt: first.submittedAt, finishedAt: first.finishedAt } : {};
  const endReason = first.endReason === "error" ? (later.endReason ?? "error") : first.endReason;
  Object.assign(first, { ...later, ...first, ...times, endReason });
  for (const part of ["limits", "machine", "queue", "inputs", "usage"] as const) {
    if (later[part]) Object.assign(first, { [part]: { ...later[part], ...first[part] } });
  }
}
