import { OWN_PREFIX } from "../context/feature-names.ts";
import type { ContextFeatures } from "../journal.ts";
import { robustDeviation } from "../statistics.ts";
import type { Example } from "./example.ts";
import { findRegimes } from "./regimes.ts";

/** Runs from before a step, once scaled to the new level, still show how the inputs matter. */
const EARLIER_REGIME_WEIGHT = 0.5;
/** If the new runs' errors are this many times the old ones', more than the level has changed. */
const RESHAPED_ERROR_RATIO = 2;
/** After such a change, the old runs together weigh as much as this many new ones. */
const RESHAPED_TOTAL_WEIGHT = 1;
const MIN_RESHAPED_RUNS = 4;

export interface AgedExample extends Example {
  /** What its duration was multiplied by. */
  factor: number;
}

/**
 * Makes a history, in time order, speak for the present: runs from before a drift are scaled to today's level and
 * lose weight. `firstAfterDrift` is where the drift policy last saw a change, if it did.
 * `changedAt` is the first row after the latest change, or 0.
 */
export function bringUpToDate(
  examples: readonly Example[],
  firstAfterDrift: number | undefined,
  seed: number,
): { aged: AgedExample[]; changedAt: number } {
  if (examples.length === 0) return { aged: [], changedAt: 0 };
  // A task's own recent runs follow a step, and would hide it.
  const blind = examples.map((example) => ({ ...example, context: rescaleOwn(example.context, undefined) }));
  const seconds = new Float64Array(examples.map((example) => example.seconds));
  const { regimes, remainders } = findRegimes(blind, seconds, seed, firstAfterDrift !== undefined);
  const reshapedAt = [regimes.at(-1)!.start, firstAfterDrift ?? 0].find((row) => isReshapedAt(remainders, row)) ?? 0;

  const aged = regimes.flatMap(({ start, end, factor }) =>
    examples.slice(start, end).map((example, position): AgedExample => {
      const isLatest = end === examples.length;
      const weight =
        start + position < reshapedAt ? RESHAPED_TOTAL_WEIGHT / reshapedAt : isLatest ? 1 : EARLIER_REGIME_WEIGHT;
      const context = isLatest ? example.context : rescaleOwn(example.context, factor);
      return { ...example, context, seconds: example.seconds * factor, weight, factor };
    }),
  );
  levelMemory(aged, blind, seed);
  return { aged, changedAt: Math.max(reshapedAt, regimes.at(-1)!.start) };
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
    false,
  );
  for (const { start, end, factor } of regimes.slice(0, -1)) {
    for (let position = start; position < end; position++) {
      const example = aged[rows[position]!]!;
      example.usage = { ...example.usage, peakMemoryBytes: bytes[position]! * factor };
    }
  }
}

/** Multiplies the task's own earlier durations by `factor`, or leaves them out if there is none. */
function rescaleOwn(context: ContextFeatures, factor: number | undefined): ContextFeatures {
  const rescaled: ContextFeatures = {};
  for (const name in context) {
    if (!name.startsWith(OWN_PREFIX)) rescaled[name] = context[name]!;
    else if (factor !== undefined) rescaled[name] = context[name]! * factor;
  }
  return rescaled;
}
