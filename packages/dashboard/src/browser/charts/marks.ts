import uPlot from "uplot";
import type { TaskView } from "../../views.ts";
import type { ColourOf } from "./plot.tsx";

export interface Mark {
  kind: "drift" | "retrain" | "rollback";
  /** Between two runs, on an axis that counts the charted runs from 0. */
  position: number;
  label: string;
}

/** The drifts and model changes that fall among the charted runs. Drifts come first, so their labels always fit. */
export function marksOf({
  runs,
  changePointsMs,
  record,
}: Pick<TaskView, "runs" | "changePointsMs" | "record">): Mark[] {
  const drifts = changePointsMs.map((atMs): Mark => {
    return { kind: "drift", position: runs.findIndex((run) => run.finishedAtMs >= atMs) - 0.5, label: "drift" };
  });
  // Placed by the runs that had arrived, since an imported history was learned long after it happened.
  const changes = record.changes.toReversed().map(({ reason, version, afterRuns }): Mark => {
    const position = runs.findIndex(({ ordinal }) => ordinal === afterRuns) + 0.5;
    if (reason === "rollback") return { kind: "rollback", position, label: `back to v${version}` };
    return { kind: "retrain", position, label: `v${version}` };
  });
  return [...drifts, ...changes].filter(({ position }) => position > 0);
}

/** Draws a line per mark, labelled above the chart where there is room. */
export function drawMarks(plot: uPlot, marks: Mark[], colourOf: ColourOf, font: string): void {
  const { ctx: context, bbox: box } = plot;
  const pixel = uPlot.pxRatio;
  const labelled: [left: number, right: number][] = [];
  context.save();
  context.font = `600 ${11 * pixel}px ${font}`;
  context.textAlign = "left";
  context.textBaseline = "bottom";
  for (const { kind, position, label } of marks) {
    const x = Math.round(plot.valToPos(position, "x", true));
    context.strokeStyle = context.fillStyle = colourOf(kind === "drift" ? "bad" : kind);
    context.lineWidth = (kind === "retrain" ? 1 : 2) * pixel;
    context.setLineDash(kind === "retrain" ? [2 * pixel, 3 * pixel] : []);
    context.beginPath();
    context.moveTo(x, box.top);
    context.lineTo(x, box.top + box.height);
    context.stroke();

    const { width } = context.measureText(label);
    const left = Math.min(x - width / 2, context.canvas.width - width);
    if (labelled.some(([from, to]) => left < to && left + width > from)) continue;
    context.fillText(label, left, box.top - 3 * pixel);
    labelled.push([left - 4 * pixel, left + width + 4 * pixel]);
  }
  context.restore();
}
