import type { SucceededEvent } from "@runcast/contract";
import { sum } from "@runcast/model";
import { ownerOf, type TaskHistory, unknownName } from "../history.ts";
import { splitBy } from "../sampling.ts";

/** Fewer runs than this, left to test on or to learn from, would make the RAE noise. */
export const MIN_RUNS_EACH_SIDE = 10;

export interface PortabilityOptions {
  field: "provider" | "type";
  /** Each value in turn when absent. */
  value?: string;
  repeats: number;
  /** Studies only this many task types, those with the most total time. */
  maxTypes: number;
}

interface HiddenRuns {
  history: TaskHistory;
  type: number;
  known: number[];
  unknown: number[];
}

export interface Hiding {
  hidden: string;
  types: HiddenRuns[];
}

export interface LeftOut {
  hidden: string;
  name: string;
  reason: string;
}

/** Which task types can be studied for each hidden provider or machine type, and why not the others. Throws if none can. */
export function planHiding(
  histories: readonly TaskHistory[],
  { field, value, maxTypes }: PortabilityOptions,
): { hidings: Hiding[]; leftOut: LeftOut[] } {
  const valueOf = (run: SucceededEvent) => run.machine?.[field];
  const present = new Set(histories.flatMap(({ runs }) => runs.map(valueOf)));
  const values = [...present].filter((each) => each !== undefined).sort();
  if (value !== undefined && !present.has(value))
    throw unknownName(`machine.${field}`, value, values, ownerOf(histories));
  if (values.length === 0) throw new Error(`no run of ${ownerOf(histories)} states its machine.${field}`);

  const totalSeconds = ({ runs }: TaskHistory) => sum(runs.map((run) => run.durationSeconds));
  const longestFirst = [...histories.entries()].sort(([, a], [, b]) => totalSeconds(b) - totalSeconds(a));
  const leftOut: LeftOut[] = [];
  const hidings = (value === undefined ? values : [value]).flatMap((hidden) => {
    const types: HiddenRuns[] = [];
    for (const [type, history] of longestFirst) {
      const { train: known, test: unknown } = splitBy(
        history.runs.length,
        (at) => valueOf(history.runs[at]!) === hidden,
      );
      const tooMany =
        types.length === maxTypes
          ? `not among the ${maxTypes} with the most total time, unless --only names it`
          : undefined;
      const reason = whyTooFew(known.length, unknown.length) ?? tooMany;
      if (reason) leftOut.push({ hidden, name: history.name, reason });
      else types.push({ history, type, known, unknown });
    }
    return types.length > 0 ? [{ hidden, types }] : [];
  });
  if (hidings.length > 0) return { hidings, leftOut };
  throw new Error(
    `too few runs: portability needs a task type with ${MIN_RUNS_EACH_SIDE} runs on ${value ?? `one machine.${field}`} and as many elsewhere`,
  );
}

function whyTooFew(runsElsewhere: number, runsThere: number): string | undefined {
  if (runsThere === 0) return "never ran there";
  if (runsThere < MIN_RUNS_EACH_SIDE) return `fewer than ${MIN_RUNS_EACH_SIDE} runs there`;
  return runsElsewhere < MIN_RUNS_EACH_SIDE ? `fewer than ${MIN_RUNS_EACH_SIDE} runs elsewhere` : undefined;
}
