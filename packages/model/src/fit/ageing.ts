import { OWN_PREFIX } from "../context/feature-names.ts";
import type { ContextFeatures } from "../journal.ts";
import { robustDeviation } from "../statistics.ts";
import { type Example, withoutFeatures } from "./example.ts";
import { findRegimes } from "./regimes.ts";

/** Runs from before a step, once scaled to the new level, still show how the inputs matter. */
const EARLIER_REGIME_WEIGHT = 0.5;
/** If the new runs' errors are this many times the old ones', more than the level has changed. */
const RESHAPED_ERROR_RATIO = 2;
const MIN_RESHAPED_RUNS = 4;
/** After such a change the old runs together weigh as much as one new run, and from this many new runs on, nothing. */
const SELF_SUFFICIENT_RUNS = 10;

export interface AgedExample extends Example {
  /** What its duration was multiplied by. */
  factor: number;
}

export interface AgeingOptions {
  /** The rows at which the drift policy saw changes begin, in order. */
  driftRows: readonly number[];
  runningCount: number;
  seed: number;
}

/**
 * Makes a history, in time order, speak for the present: runs from before a drift are scaled to today's level and
 * lose weight. `changedAt` is the first row after the latest change, or 0.
 */
export function bringUpToDate(
  examples: readonly Example[],
  options: AgeingOptions,
): { aged: AgedExample[]; changedAt: number } {
  if (examples.length === 0) return { aged: [], changedAt: 0 };
  const { driftRows, runningCount, seed } = options;
  // A task's own recent runs follow a step, and would hide it.
  const blind = examples.map((example) => withoutFeatures(example, (name) => name.startsWith(OWN_PREFIX)));
  const seconds = new Float64Array(examples.map((example) => example.seconds));
  const { regimes, remainders } = findRegimes(blind, seconds, seed, { isSuspect: driftRows.length > 0, runningCount });

  const reshapedAt = [...driftRows, ...regimes.map(({ start }) => start)]
    .sort((a, b) => a - b)
    .find((row) => examples.length - row > runningCount / 2 && isReshapedAt(remainders, row));
  if (reshapedAt !== undefined) {
    const laterRows = driftRows.filter((row) => row > reshapedAt).map((row) => row - reshapedAt);
    const { aged, changedAt } = bringUpToDate(examples.slice(reshapedAt), { ...options, driftRows: laterRows });
    const weight = aged.length < SELF_SUFFICIENT_RUNS ? 1 / reshapedAt : 0;
    const outdated = examples.slice(0, reshapedAt).map((example) => ({ ...example, weight, factor: 1 }));
    return { aged: [...outdated, ...aged], changedAt: reshapedAt + changedAt };
  }

  const aged = regimes.flatMap(({ start, end, factor }) =>
    examples.slice(start, end).map((example): AgedExample => {
      if (end === examples.length) return { ...example, factor };
      const context = rescaleOwn(example.context, factor);
      return { ...example, context, seconds: example.seconds * factor, weight: EARLIER_REGIME_WEIGHT, factor };
    }),
  );
  levelMemory(aged, blind, seed);
  return { aged, changedAt: regimes.at(-1)!.start };
}

function isReshapedAt(remainders: Float64Array, row: number): boolean {
  if (row < MIN_RESHAPED_RUNS || remainders.length - row < MIN_RESHAPED_RUNS) return false;
  const before = Math.max(0.05, robustDeviation(remainders.subarray(0, row)));
  return robustDeviation(remainders.subarray(row)) > RESHAPED_ERROR_RATIO * before;
}

/** Memory can step by itself, and limits are set from it. */
function levelMemory(aged: AgedExample[], blind: readonly Example[], seed: number): void {
  const rows = [...aged.keys()].filter((row) => aged[row]!.usage?.peakMemoryBytes !== undefined);
  if (rows.length === 0) return;
  const bytes = new Float64Array(rows.map((row) => aged[row]!.usage!.peakMemoryBytes!));
  const { regimes } = findRegimes(
    rows.map((row) => ({ ...blind[row]!, slowness: 0 })),
    bytes,
    seed,
  );
  for (const { start, end, factor } of regimes.slice(0, -1)) {
    for (let position = start; position < end; position++) {
      const example = aged[rows[position]!]!;
      example.usage = { ...example.usage, peakMemoryBytes: bytes[position]! * factor };
    }
  }
}

function rescaleOwn(context: ContextFeatures, factor: number): ContextFeatures {
  return Object.fromEntries(
    Object.entries(context).map(([name, value]) => [name, name.startsWith(OWN_PREFIX) ? value * factor : value]),
  );
}
