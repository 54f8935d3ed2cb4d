import { barY, binX, dot, line, rectY, ruleY, type ScaleOptions } from "@observablehq/plot";
import { sortedQuantile } from "@runcast/model";
import { COLOURS, raeAxis, WIDTH } from "../report/axes.ts";
import type { Chart } from "../report/report.ts";
import { bestOf } from "./grid.ts";
import type { TaskPredictability } from "./predictability.ts";

/** Miu and Missier's Figure 6. */
export function curvesChart(task: TaskPredictability): Chart {
  const marks = task.grid.flatMap(({ name, curve }) =>
    curve.points.map((point) => ({ ...point, name, isElbow: point.runs === curve.elbowRuns })),
  );
  const position = { x: "runs", y: "rae" };
  const elbows = marks.filter(({ isElbow }) => isElbow);
  const sizes = task.grid[0]!.curve.points.map(({ runs }) => runs);
  return {
    caption: "Learning curves of each feature set's best learner, with the elbows ringed",
    plot: {
      width: WIDTH.full,
      height: 360,
      x: { label: "Runs learned from", type: "log", ticks: sizes, tickFormat: String, inset: 12 },
      y: raeAxis(marks.map(({ rae }) => rae)),
      color: setColours(task),
      marks: [
        line(marks, { ...position, stroke: "name", strokeWidth: 2 }),
        dot(marks, { ...position, fill: "name", r: 2.5 }),
        dot(elbows, { ...position, stroke: "name", strokeWidth: 2, r: 8 }),
      ],
    },
  };
}

/** Their Figure 5. */
export function gridChart(task: TaskPredictability, learners: readonly string[]): Chart {
  const marks = task.grid.flatMap((row) =>
    learners.flatMap((learner) => {
      const rae = bestOf(row, learner)?.rae;
      return typeof rae === "number" ? [{ name: row.name, learner, rae }] : [];
    }),
  );
  return {
    caption: "Error by learner and feature set",
    plot: {
      width: WIDTH.half,
      height: 280,
      fx: { label: null, domain: learners, padding: 0.2 },
      x: { axis: null, domain: task.grid.map(({ name }) => name) },
      y: raeAxis(marks.map(({ rae }) => rae)),
      color: setColours(task),
      marks: [barY(marks, { fx: "learner", x: "name", y: "rae", fill: "name" })],
    },
  };
}

/** Their Figure 3. */
export function durationsChart({ seconds }: TaskPredictability): Chart {
  const limit = 3 * sortedQuantile(seconds, 0.99);
  const shown = seconds.filter((value) => value <= limit);
  const outliers = seconds.length - shown.length;
  return {
    caption: `Durations${outliers > 0 ? `, without the ${outliers} longest` : ""}`,
    plot: {
      width: WIDTH.half,
      height: 320,
      x: { label: "Seconds" },
      y: { label: "Runs", grid: true },
      marks: [rectY(shown, { ...binX({ y: "count" }, { thresholds: 25 }), fill: COLOURS.grey }), ruleY([0])],
    },
  };
}

function setColours({ grid }: TaskPredictability): ScaleOptions {
  return { legend: true, domain: grid.map(({ name }) => name), range: Object.values(COLOURS) };
}
