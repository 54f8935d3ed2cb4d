import uPlot from "uplot";
import { counted, DAY_MS, DURATION_STEPS, duration, interval, moment, percent } from "../../format.ts";
import type { RunPoint, TaskView } from "../../views.ts";
import { drawMarks, marksOf } from "./marks.ts";
import { type ColourOf, type Drawing, Plot } from "./plot.tsx";

const FONT = "system-ui, sans-serif";
/** Times further apart than this factor get a logarithmic axis, or the short ones could not be told apart. */
const LOG_AXIS_SPREAD = 50;
const ERRATIC_RUNS = 8;
export const ERROR_WINDOW_RUNS = 10;
const WHOLE_STEPS = [1, 2, 5, 10, 20, 25, 50, 100];

const revisionOf = ({ samples, record, changePointsMs }: TaskView) =>
  [samples, record.changes.at(-1)?.atMs, changePointsMs.at(-1)].join();

export function DurationChart({ view }: { view: TaskView }) {
  const { runs } = view;
  const draw = (colourOf: ColourOf): Drawing => {
    const [low, middle, high] = (["p05", "p50", "p95"] as const).map((level) =>
      runs.map(({ predicted }) => predicted?.[level] ?? null),
    ) as [(number | null)[], (number | null)[], (number | null)[]];
    const actual = runs.map(({ seconds }) => seconds);
    const shown = [...actual, ...middle.filter((seconds) => seconds !== null)];
    const [least, most] = [Math.min(...shown), Math.max(...shown)];
    const isLog = least > 0 && most > LOG_AXIS_SPREAD * least;
    const typicalHigh = high.map(Number).sort((a, b) => a - b)[high.length >> 1]!;
    const intervals = uPlot.paths.bars!({
      size: [0.8, 14],
      radius: 0,
      disp: {
        y0: { unit: 1, values: () => low.map((seconds) => seconds && Math.max(seconds, isLog ? least / 2 : 0)) },
        y1: { unit: 1, values: () => high },
      },
    });
    const dots = (colour: string, size: number): uPlot.Series => ({
      stroke: colourOf(colour),
      fill: colourOf(colour),
      paths: () => null,
      points: { show: true, size, width: 0, fill: colourOf(colour) },
      value: (_plot, seconds) => duration(seconds),
    });
    const options = optionsFor(view, colourOf, {
      height: 280,
      // The widest intervals come from the first few runs, and must not flatten the rest.
      scale: isLog
        ? { distr: 3, range: [least / 2, most * 2] }
        : { range: [0, 1.15 * Math.max(most, typicalHigh) || 1] },
      axis: {
        incrs: isLog ? undefined : DURATION_STEPS,
        values: (_plot, ticks) => ticks.map((tick) => (tick === null ? "" : duration(tick))),
        ...(isLog && logTicks),
      },
      series: [
        {
          label: "90% interval",
          fill: colourOf("interval"),
          width: 0,
          paths: intervals,
          points: { show: false },
          value: (_plot, _seconds, _series, index) => interval(runs[index ?? -1]?.predicted),
        },
        { label: "Predicted", ...dots("accent", 7) },
        { label: "Actual", ...dots("actual", 4.5) },
      ],
    });
    return { options, data: [[...runs.keys()], high, middle, actual] };
  };
  const label = `Predicted and actual times of ${counted(runs.length, "run")}`;
  return <Plot label={label} revision={revisionOf(view)} draw={draw} />;
}

const LOG_TICKS = [1e-5, 1e-4, 0.001, 0.01, 0.1, 1, 10, 60, 600, 3_600, 21_600, 86_400, 864_000];
const logTicks: uPlot.Axis = {
  splits: (_plot, _axis, least, most) => LOG_TICKS.filter((tick) => tick >= least && tick <= most),
  filter: (_plot, ticks) => ticks,
};

/** The errors of each run and those just before it, as a share of their durations. */
function rollingErrors(runs: RunPoint[]): (number | null)[] {
  return runs.map((_, last) => {
    let [errorSeconds, totalSeconds] = [0, 0];
    for (const { seconds, predicted } of runs.slice(Math.max(0, last + 1 - ERROR_WINDOW_RUNS), last + 1)) {
      if (!predicted) continue;
      errorSeconds += Math.abs(seconds - predicted.p50);
      totalSeconds += seconds;
    }
    return totalSeconds > 0 ? errorSeconds / totalSeconds : null;
  });
}

export function ErrorChart({ view }: { view: TaskView }) {
  const values = rollingErrors(view.runs);
  // The error of a task type's first few runs can be anything, and must not flatten the rest.
  const judged = values.slice(values.length > 2 * ERRATIC_RUNS && view.samples === values.length ? ERRATIC_RUNS : 0);
  const draw = (colourOf: ColourOf): Drawing => ({
    options: optionsFor(view, colourOf, {
      height: 180,
      scale: { range: [0, 1.1 * Math.max(...judged.map(Number)) || 1] },
      axis: { values: (_plot, ticks) => ticks.map(percent) },
      series: [
        {
          label: "Off by",
          stroke: colourOf("accent"),
          width: 2,
          points: { show: false },
          value: (_plot, ratio) => percent(ratio),
        },
      ],
    }),
    data: [[...values.keys()], values],
  });
  const marks = marksOf(view);
  const drifts = marks.filter(({ kind }) => kind === "drift").length;
  const label = `Error over time, with ${counted(drifts, "drift")} and ${counted(marks.length - drifts, "model change")} marked`;
  return <Plot label={label} revision={revisionOf(view)} draw={draw} />;
}

interface Vertical {
  height: number;
  scale: uPlot.Scale;
  axis: uPlot.Axis;
  series: uPlot.Series[];
}

/** Runs are evenly spaced, since real ones come in bursts that a time axis would pile up. */
function optionsFor(view: TaskView, colourOf: ColourOf, { height, scale, axis, series }: Vertical): Drawing["options"] {
  const { runs } = view;
  const marks = marksOf(view);
  const look: uPlot.Axis = { stroke: colourOf("muted"), font: `12px ${FONT}`, ticks: { show: false } };
  const finishOf = (index: number | null) => (index === null ? "–" : moment(runs[index]!.finishedAtMs));
  return {
    height,
    padding: [22, 20, 0, 0],
    scales: { x: { time: false, range: [-0.7, runs.length - 0.3] }, y: scale },
    axes: [
      {
        ...look,
        size: 28,
        space: 110,
        incrs: WHOLE_STEPS,
        grid: { show: false },
        values: (_plot, ticks) => timeLabels(runs, ticks),
      },
      { ...look, size: 78, space: 36, grid: { stroke: colourOf("line"), width: 1 }, ...axis },
    ],
    series: [{ label: "Finished", value: (_plot, index) => finishOf(index) }, ...series],
    cursor: { y: false, drag: { x: false }, points: { show: false }, sync: { key: "runs" } },
    legend: {
      markers: { width: 0, fill: (_plot, index) => (series[index - 1]?.fill ?? series[index - 1]?.stroke) as string },
    },
    hooks: { drawAxes: [(plot) => drawMarks(plot, marks, colourOf, FONT)] },
  };
}

function timeLabels(runs: RunPoint[], ticks: number[]): string[] {
  const spanMs = runs.at(-1)!.finishedAtMs - runs[0]!.finishedAtMs;
  const format = new Intl.DateTimeFormat("en", {
    ...(spanMs > DAY_MS / 2 && { month: "short", day: "numeric" }),
    ...(spanMs > 300 * DAY_MS && { year: "numeric" }),
    ...(spanMs < 10 * DAY_MS && { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
    ...(spanMs < DAY_MS / 48 && { second: "2-digit" }),
  });
  return ticks.map((index) => (runs[index] ? format.format(runs[index].finishedAtMs) : ""));
}
