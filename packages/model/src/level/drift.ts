import { DAY_MS } from "../bounds.ts";
import { pushLatest } from "../numbers/collections.ts";
import { median } from "../numbers/statistics.ts";
import { CHANGE_RUNS, type ChangeKind, MATERIAL_DEVIATION } from "./filter.ts";

/** An error that has not come back in this many runs is the task's new nature, and must not page for ever. */
const LAPSE_RUNS = 200;

/** What operators are told about a change of level. Plain JSON. */
export interface Drift {
  kind: ChangeKind;
  sinceMs: number;
  /** How many times longer than predicted its first runs took. 1 where it became erratic. */
  factor: number;
  /** The deviation of the errors before it. */
  usualDeviation: number;
  /** Runs since the alarm, and the latest of their errors. */
  runs: number;
  errors: number[];
  recoveredAtMs?: number;
}

/** A change that comes before the last one is over belongs to the same drift. */
export function driftWith(
  last: Drift | undefined,
  found: Pick<Drift, "kind" | "sinceMs" | "factor" | "usualDeviation">,
): Drift {
  if (!isOpen(last)) return { ...found, runs: 0, errors: [] };
  return { ...last, errors: [], ...(found.kind !== last.kind && { kind: "erratic", factor: 1 }) };
}

/** A drift is over once the served predictions are as good as before it, and a model has learned it. */
export function noteError(drift: Drift | undefined, error: number, atMs: number, isLearned: boolean): void {
  if (!isOpen(drift)) return;
  drift.runs++;
  pushLatest(drift.errors, Math.abs(error), 2 * CHANGE_RUNS);
  const usual = Math.max(drift.usualDeviation, MATERIAL_DEVIATION);
  // An erratic task has lucky runs, so it takes twice as many to believe.
  const latest = drift.errors.slice(drift.kind === "erratic" ? 0 : -CHANGE_RUNS);
  const isEnough = latest.length === (drift.kind === "erratic" ? 2 : 1) * CHANGE_RUNS;
  if (isLearned && isEnough && median(latest) <= usual && Math.max(...latest) <= 3 * usual) drift.recoveredAtMs = atMs;
}

export function isOpen(drift: Drift | undefined): drift is Drift {
  return drift !== undefined && drift.recoveredAtMs === undefined && drift.runs < LAPSE_RUNS;
}

/** A task type that has stopped running cannot recover, so its drift lapses after a day. */
export function isDrifting(drift: Drift | undefined, silenceMs: number): boolean {
  return isOpen(drift) && silenceMs <= DAY_MS;
}
