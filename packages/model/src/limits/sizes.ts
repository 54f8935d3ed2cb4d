import type { Precedent } from "../familiarity/precedents.ts";
import { clamp, largestOf, mean } from "../numbers/statistics.ts";
import type { Resource } from "../resources.ts";
import { MARGINS } from "./parameters.ts";

type Point = [size: number, use: number];
type Sized = Pick<Precedent, "sizes" | "upstreamBytes">;

/**
 * What each run would have used at the request's size, if use = c × size ^ power. The size is the one that explains
 * most. Only a size above all seen lifts a use above the largest. `isBold` assumes no more growth than was seen.
 */
export function usesAtSize(runs: Precedent[], resource: Resource, request: Sized, isBold: boolean): number[] {
  const uses = runs.map((run) => run[resource]!);
  const measures = Object.keys(request.sizes).map((name) => (each: Sized) => each.sizes[name] ?? 0);
  let best = { explained: 0, uses };
  let growth = 1;
  for (const sizeOf of [...measures, (each: Sized) => each.upstreamBytes ?? 0]) {
    const size = sizeOf(request);
    const sizes = size > 0 ? runs.map(sizeOf) : [];
    const points = sizes.map((each, at): Point => [each, uses[at]!]).filter(([each]) => each > 0);
    if (points.length === 0) continue;
    const largestSize = largestOf(sizes);
    if (size > largestSize) {
      // Memory often levels off, as at a heap's size, so it grows as it does among the largest sizes.
      const top =
        resource === "memoryBytes" && powerLaw(points.toSorted((a, b) => b[0] - a[0]).slice(0, MARGINS.tailRuns));
      const power = top ? clamp(top.power + (isBold ? 0 : top.error), 0, 1) : isBold ? 0 : MARGINS.priorPower[resource];
      growth = Math.max(growth, (size / largestSize) ** power);
    }
    const fit = powerLaw(points);
    // Less two standard errors, so that chance alone shrinks nothing.
    const power = fit ? Math.min(1, fit.power - 2 * fit.error) : 0;
    if (!fit || power <= 0 || fit.explained <= best.explained) continue;
    const within = Math.min(size, largestSize);
    const scaled = uses.map((use, at) => (sizes[at]! > 0 ? use * (within / sizes[at]!) ** power : use));
    best = { explained: fit.explained, uses: scaled };
  }
  const largestUse = largestOf(uses);
  return best.uses.map((use) => growth * Math.min(use, largestUse));
}

/** By least squares on the log scale. Undefined where the points are too few, or all at one size. */
function powerLaw(points: Point[]): { power: number; error: number; explained: number } | undefined {
  if (points.length < 4 || points.every((point) => point[0] === points[0]![0])) return undefined;
  const [xs, ys] = [points.map((point) => Math.log(point[0])), points.map((point) => Math.log1p(point[1]))];
  const [meanX, meanY] = [mean(xs), mean(ys)];
  let [xx, xy, yy] = [0, 0, 0];
  for (let at = 0; at < xs.length; at++) {
    const x = xs[at]! - meanX;
    const y = ys[at]! - meanY;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  const power = xy / xx;
  const error = Math.sqrt(Math.max(0, yy - power * xy) / (xs.length - 2) / xx);
  return { power, error, explained: (power * xy) / yy };
}
