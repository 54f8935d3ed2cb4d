import type { Precedent } from "../familiarity/precedents.ts";
import { clamp, largestOf, mean } from "../numbers/statistics.ts";
import type { Resource } from "../resources.ts";
import { MARGINS } from "./parameters.ts";

export type Sized = Pick<Precedent, "sizes" | "upstreamBytes">;

/**
 * What each run would have used at the request's size, if use = c × size ^ power. The size is the one that explains
 * most. Only a size above all seen lifts a use above the largest. `isBold` takes the gentlest growth that fits.
 */
export function usesAtSize(runs: Precedent[], resource: Resource, request: Sized, isBold: boolean): number[] {
  const uses = runs.map((run) => run[resource]!);
  const measures = Object.keys(request.sizes).map((name) => (each: Sized) => each.sizes[name] ?? 0);
  let best = { explained: 0, uses };
  let growth = 1;
  for (const sizeOf of [...measures, (each: Sized) => each.upstreamBytes ?? 0]) {
    const size = sizeOf(request);
    const sized = size > 0 ? runs.filter((run) => sizeOf(run) > 0) : [];
    if (sized.length === 0) continue;
    const fit = (some: Precedent[]) =>
      slopeOf(
        some.map((run) => Math.log(sizeOf(run))),
        some.map((run) => Math.log1p(run[resource]!)),
      );
    const largestSize = largestOf(sized.map(sizeOf));
    if (size > largestSize) {
      // Memory often levels off, as at a heap's size, so its growth is that of the largest runs. Time never does.
      const top =
        resource === "memoryBytes" && fit(sized.sort((a, b) => sizeOf(b) - sizeOf(a)).slice(0, MARGINS.tailRuns));
      const power = top ? clamp(top.slope + (isBold ? -top.error : top.error), 0, 1) : Number(!isBold);
      growth = Math.max(growth, (size / largestSize) ** power);
    }
    const { slope = 0, error = 0, explained = 0 } = fit(sized) ?? {};
    // Less two standard errors, so that chance alone shrinks nothing.
    const power = Math.min(1, slope - 2 * error);
    if (power <= 0 || explained <= best.explained) continue;
    const within = Math.min(size, largestSize);
    best = { explained, uses: runs.map((run, at) => uses[at]! * (within / (sizeOf(run) || within)) ** power) };
  }
  const largestUse = largestOf(uses);
  return best.uses.map((use) => growth * Math.min(use, largestUse));
}

/** By least squares. Undefined where the points are too few, or all at one size. */
function slopeOf(xs: number[], ys: number[]): { slope: number; error: number; explained: number } | undefined {
  if (xs.length < 4 || xs.every((x) => x === xs[0])) return undefined;
  const [meanX, meanY] = [mean(xs), mean(ys)];
  let [xx, xy, yy] = [0, 0, 0];
  for (let at = 0; at < xs.length; at++) {
    const x = xs[at]! - meanX;
    const y = ys[at]! - meanY;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  const slope = xy / xx;
  const error = Math.sqrt(Math.max(0, yy - slope * xy) / (xs.length - 2) / xx);
  return { slope, error, explained: (slope * xy) / yy };
}
