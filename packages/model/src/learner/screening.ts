import type { TrainingColumn } from "../features/design.ts";
import { followsDrift, PREFIX } from "../features/features.ts";
import type { Parameters } from "../parameters.ts";

/** Leaves out the context that would only mislead. Only the first `count` rows have ended, and are judged. */
export function screened(columns: TrainingColumn[], targets: Float64Array, count: number, P: Parameters) {
  const weakUpstream = columns
    .filter(({ column }) => column.name.startsWith(PREFIX.upstream))
    .map((each) => ({ each, strength: lineThrough(each.raw, targets, count, false).explained }))
    .sort((a, b) => b.strength - a.strength)
    .slice(P.upstreamColumns)
    .map(({ each }) => each);
  return columns.filter((each) => {
    if (!followsDrift(each.column.name)) return !weakUpstream.includes(each);
    // Tasks of one batch share their context, so held-out errors cannot tell when a model has only learned the batches
    // by heart. Earlier durations are a guide only where longer ones went with longer runs, batch by batch.
    const { correlation, rows } = lineThrough(each.raw, targets, count, true);
    return correlation * Math.sqrt(rows) > P.minStandardErrors;
  });
}

/** A straight line on the log scale, and the sum of squares that it accounts for. */
function lineThrough(raw: Float64Array, targets: Float64Array, count: number, skipsRepeats: boolean) {
  let [rows, centreX, centreY, covariance, squaresX, squaresY] = [0, 0, 0, 0, 1e-12, 1e-12];
  for (let row = 0; row < count; row++) {
    if (Number.isNaN(raw[row]) || (skipsRepeats && raw[row] === raw[row - 1])) continue;
    const [x, y] = [Math.log(raw[row]! + 1e-3), targets[row]!];
    const [fromX, fromY] = [x - centreX, y - centreY];
    centreX += fromX / ++rows;
    centreY += fromY / rows;
    covariance += fromX * (y - centreY);
    squaresX += fromX * (x - centreX);
    squaresY += fromY * (y - centreY);
  }
  return { rows, explained: covariance ** 2 / squaresX, correlation: covariance / Math.sqrt(squaresX * squaresY) };
}
