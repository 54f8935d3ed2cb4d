import { binX, dot, line, rectY, ruleX, ruleY, text } from "@observablehq/plot";
import { sortedQuantile } from "@runcast/model";
import { barsByName, COLOURS, HALO, LINE_PIXELS, raeAxis, type Series, seriesColours } from "../report/charts.ts";
import type { Chart } from "../report/report.ts";
import { counted, points } from "../wording.ts";
import { bestOf } from "./grid.ts";
import type { TaskPredictability } from "./predictability.ts";

const TICK_PIXELS = 44;

/** Miu and Missier's Figure 6. */
export function curvesChart(task: TaskPredictability): Chart {
  const marks = task.grid.flatMap(({ name, curve }) =>
    curve.points.map((point) => ({ ...point, name, isElbow: point.runs === curve.elbowRuns })),
  );
  const position = { x: "runs", y: "rae" };
  const elbows = marks.filter(({ isElbow }) => isElbow);
  const sizes = task.grid[0]!.curve.points.map(({ runs }) => runs);
  const plot: Chart["plot"] = (width) => {
    const stride = Math.ceil((sizes.length * TICK_PIXELS) / width);
    const ticks = sizes.filter((_, at) => (sizes.length - 1 - at) % stride === 0);
    return {
      height: 340,
      // Its own logarithmic axis would leave the ticks between round numbers blank.
      x: { label: "Runs learned from", type: "symlog", ticks, tickFormat: String, inset: 12 },
      y: raeAxis(marks.map(({ rae }) => rae)),
      color: seriesColours(setSeries(task)),
      marks: [
        ruleX(elbows, { x: "runs", stroke: "name", strokeDasharray: "3 3" }),
        line(marks, { ...position, stroke: "name", strokeWidth: 2 }),
        dot(marks, { ...position, fill: "name", r: 2.5 }),
        dot(elbows, { ...position, stroke: "name", strokeWidth: 2, r: 8 }),
        ...elbows.map(({ name, runs }, at) =>
          text([`${name}: elbow at ${counted(runs, "run")}`], {
            ...HALO,
            frameAnchor: "top-right",
            dy: 4 + LINE_PIXELS * at,
          }),
        ),
      ],
    };
  };
  const elbowNote = elbows.length > 0 ? "Elbows are ringed." : "None has levelled off yet.";
  return { caption: `Learning curves of each feature set's best learner. ${elbowNote}`, plot };
}

/** Their Figure 5. */
export function gridChart(task: TaskPredictability, learners: readonly string[]): Chart {
  const values = learners.flatMap((learner) =>
    task.grid.flatMap((row) => {
      const rae = bestOf(row, learner)?.rae;
      return typeof rae === "number" ? [{ name: learner, series: row.name, value: rae, label: points(rae) }] : [];
    }),
  );
  const axis = raeAxis(values.map(({ value }) => value));
  const chart = barsByName({ caption: "Error by learner and feature set", axis, series: setSeries(task), values });
  return { ...chart, isSmall: true };
}

/** Their Figure 3. */
export function durationsChart({ seconds }: TaskPredictability): Chart {
  const limit = 3 * sortedQuantile(seconds, 0.99);
  const shown = seconds.filter((value) => value <= limit);
  const outliers = seconds.length - shown.length;
  return {
    caption: `Durations${outliers > 0 ? `, without the ${outliers} longest` : ""}`,
    isSmall: true,
    plot: () => ({
      height: 300,
      x: { label: "Seconds" },
      y: { label: "Runs", grid: true },
      marks: [rectY(shown, { ...binX({ y: "count" }, { thresholds: 25 }), fill: COLOURS.grey }), ruleY([0])],
    }),
  };
}

function setSeries({ grid }: TaskPredictability): Series[] {
  const colours = Object.values(COLOURS);
  return grid.map(({ name }, at) => ({ name, colour: colours[at % colours.length]! }));
}
