import { MATERIAL_RAE } from "./scoring.ts";

/** An error counts as final within a tenth of it, or within one point where that is more. */
const TOLERANCE_SHARE = 0.1;

export interface CurvePoint {
  runs: number;
  rae: number;
}

/**
 * The size from which the error stays close to its last value, within a share of `scaleRae`, which is that value unless
 * given. Only a curve that stays so over a doubling has one.
 */
export function elbowOf(points: readonly CurvePoint[], scaleRae?: number): number | null {
  const last = points.at(-1);
  if (!last) return null;
  const ceiling = last.rae + Math.max(MATERIAL_RAE, TOLERANCE_SHARE * (scaleRae ?? last.rae));
  const elbow = points[points.findLastIndex(({ rae }) => rae > ceiling) + 1]!;
  return elbow.runs <= Math.ceil(last.runs / 2) ? elbow.runs : null;
}
