import { FAMILIARITY } from "./parameters.ts";
import type { Precedent } from "./precedents.ts";

const VERDICTS = ["alike", "slower", "larger"] as const;
type Verdict = (typeof VERDICTS)[number];

/**
 * How a workflow run has so far compared with earlier ones. It is `larger` in its inputs, memory or I/O, or else only
 * `slower`. It is `unproven` while too few of its tasks have finished to tell, and so is a workflow's first run.
 */
export type Behaviour = Verdict | "unproven";

/** For each verdict, the task types of one workflow run that have earned it. Plain JSON. */
export type RunVerdicts = Record<Verdict, number[]> & { comparedTasks: number };

export const noVerdicts = (): RunVerdicts => ({ alike: [], slower: [], larger: [], comparedTasks: 0 });

/** Compares a succeeded task with the like tasks of other workflow runs. A task type keeps its worst verdict. */
export function noteVerdict(verdicts: RunVerdicts, type: number, task: Precedent, earlier: Precedent[]): void {
  const { beyondFactor, noise } = FAMILIARITY;
  const passes = (amountOf: (precedent: Precedent) => number | undefined, factor: number, slack = 0) => {
    const amount = amountOf(task) ?? 0;
    const isFarBelow = (other: Precedent) => amount > factor * (amountOf(other) ?? 0) + slack;
    return earlier.every(isFarBelow) && earlier.some((other) => amountOf(other) !== undefined);
  };
  const isLarger =
    passes(({ memoryBytes }) => memoryBytes, beyondFactor, noise.memoryBytes) ||
    passes(({ ioBytes }) => ioBytes, beyondFactor, noise.memoryBytes) ||
    Object.keys(task.sizes).some((name) => passes(({ sizes }) => sizes[name], beyondFactor));
  // Time varies far more than memory does.
  const isSlower = passes(({ seconds }) => seconds, beyondFactor ** 2, noise.seconds);
  const verdict = isLarger ? "larger" : isSlower ? "slower" : "alike";
  verdicts.comparedTasks++;
  const before = VERDICTS.find((each) => verdicts[each].includes(type));
  if (before && VERDICTS.indexOf(before) >= VERDICTS.indexOf(verdict)) return;
  if (before) verdicts[before] = verdicts[before].filter((other) => other !== type);
  verdicts[verdict].push(type);
}

export function behaviourFrom({ alike, slower, larger, comparedTasks }: RunVerdicts, provingTasks: number): Behaviour {
  const compared = alike.length + slower.length + larger.length;
  if (larger.length > FAMILIARITY.unlikeShare * compared) return "larger";
  if (larger.length + slower.length > FAMILIARITY.unlikeShare * compared) return "slower";
  return comparedTasks >= provingTasks ? "alike" : "unproven";
}
