import { ascending, sortedQuantile } from "./statistics.ts";

/** Far above any duration or byte count, and far below overflow. */
const MAX_LOG = 70;

/**
 * Models work on log(value + offset). Where a history has zeros, the offset is the clock's resolution;
 * otherwise it is too small to blunt even sub-second tasks.
 */
export function chooseOffset(values: Float64Array): number {
  const positive = ascending(values.filter((value) => value > 0));
  if (positive.length === 0) return 1;
  const small = Math.max(1e-9, sortedQuantile(positive, 0.05));
  return positive.length < values.length ? small : small / 20;
}

export function toLog(value: number, offset: number): number {
  return Math.log(value + offset);
}

export function fromLog(log: number, offset: number): number {
  const value = Math.exp(Math.min(log, MAX_LOG)) - offset;
  return value > offset * 1e-9 ? value : 0;
}
