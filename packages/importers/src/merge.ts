import type { TaskEventInput } from "@runcast/contract";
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
      for (const [position, outcome] of group) inOrder.add(position, outcome);
    }
    yield* inOrder.drain();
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
