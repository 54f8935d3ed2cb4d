import { dot, type PlotOptions, rect, ruleY, type ScaleOptions, text } from "@observablehq/plot";
import { groupBy } from "@runcast/model";
import type { Chart } from "./report.ts";
import { wrapped } from "./wrap.ts";

/** The style sheet gives each a light and a dark shade. */
export const COLOURS = {
  blue: "var(--blue)",
  orange: "var(--orange)",
  green: "var(--green)",
  red: "var(--red)",
  pink: "var(--pink)",
  sky: "var(--sky)",
  grey: "var(--grey)",
};

/** Keeps a label readable where it crosses a line. */
export const HALO = { fill: "currentColor", stroke: "var(--page)", strokeWidth: 4 };

/** Enough for names in capitals. */
const CHARACTER_PIXELS = 8.5;
export const LINE_PIXELS = 14;
const BAR_PIXELS = 14;
const ROW_GAP_PIXELS = 12;
const MAX_PANEL_NAMES = 14;

export interface Series {
  name: string;
  colour: string;
}

export interface NamedValue {
  name: string;
  series: string;
  value: number;
  /** Written beside a bar. */
  label?: string;
}

export interface NamedValues {
  caption: string;
  axis: ScaleOptions;
  series: Series[];
  /** Names are shown in the order in which they first appear. */
  values: NamedValue[];
}

/** A row per name, with a bar for each series that it has a value of. */
export function barsByName(chart: NamedValues): Chart {
  return inPanels(chart, (panel, width) => {
    const { values } = panel;
    const siblingsOf = (name: string) => values.filter((each) => each.name === name);
    const { options, topOf, names } = layOutRows(panel, width, (name) => BAR_PIXELS * siblingsOf(name).length);
    const bars = values.map((bar) => ({ ...bar, y: topOf(bar.name) + BAR_PIXELS * siblingsOf(bar.name).indexOf(bar) }));
    const beside = { x: ({ value }: NamedValue) => Math.max(0, value), y: "y", dx: 4, dy: 6 };
    const marks = [
      rect(bars, { x1: 0, x2: "value", y1: "y", y2: ({ y }) => y + BAR_PIXELS - 2, fill: "series" }),
      text(bars, { ...HALO, ...beside, text: "label", textAnchor: "start" }),
    ];
    return { ...options, marks: [...marks, names] };
  });
}

/** A row per name, with a dot for each series: shorter than bars, where names are many. */
export function dotsByName(chart: NamedValues): Chart {
  return inPanels(chart, (panel, width) => {
    const { options, topOf, names } = layOutRows(panel, width, () => BAR_PIXELS);
    const y = ({ name }: NamedValue) => topOf(name) + BAR_PIXELS / 2;
    const marks = [
      ruleY(panel.values, { y, stroke: "var(--line)" }),
      dot(panel.values, { x: "value", y, fill: "series", r: 5, fillOpacity: 0.85 }),
    ];
    return { ...options, marks: [...marks, names] };
  });
}

/** Many names are shared out among panels on one scale, so that each fits a printed page and has an axis in sight. */
function inPanels(chart: NamedValues, plotOf: (panel: NamedValues, width: number) => PlotOptions): Chart {
  const names = [...new Set(chart.values.map(({ name }) => name))];
  const namesPerPanel = Math.ceil(names.length / Math.ceil(names.length / MAX_PANEL_NAMES));
  const panels = [...groupBy(chart.values, ({ name }) => Math.floor(names.indexOf(name) / namesPerPanel)).values()];
  const amounts = chart.values.map(({ value }) => (chart.axis.percent ? 100 * value : value));
  const anchor = chart.axis.type === "log" ? [] : [0];
  const axis = { domain: [Math.min(...anchor, ...amounts), Math.max(...anchor, ...amounts)], ...chart.axis };
  return { caption: chart.caption, plot: (width) => panels.map((values) => plotOf({ ...chart, axis, values }, width)) };
}

/**
 * Each name stands whole above its marks, on as many lines as it needs: names that were cut to fit an axis could not be
 * told apart. The vertical scale is in pixels.
 */
function layOutRows({ axis, series, values }: NamedValues, width: number, markPixelsOf: (name: string) => number) {
  let bottom = 0;
  const rows = new Map<string, { label: string; top: number }>();
  for (const name of new Set(values.map((each) => each.name))) {
    const lines = wrapped(name, Math.floor(width / CHARACTER_PIXELS) - 2);
    const top = bottom + ROW_GAP_PIXELS + LINE_PIXELS * lines.length;
    rows.set(name, { label: lines.join("\n"), top });
    bottom = top + markPixelsOf(name);
  }
  const margins = { marginTop: 0, marginBottom: 44, marginLeft: 16, marginRight: 56 };
  const options: PlotOptions = {
    ...margins,
    height: bottom + margins.marginBottom + ROW_GAP_PIXELS,
    x: { grid: true, ...axis },
    y: { axis: null, domain: [bottom + ROW_GAP_PIXELS, 0] },
    color: seriesColours(series),
  };
  const position = { y: "top", text: "label", frameAnchor: "left", lineAnchor: "bottom", dy: -4 } as const;
  const names = text([...rows.values()], { ...HALO, ...position, lineHeight: 1.15 });
  return { options, names, topOf: (name: string) => rows.get(name)!.top };
}

export function seriesColours(series: readonly Series[]): ScaleOptions {
  return { legend: true, domain: series.map(({ name }) => name), range: series.map(({ colour }) => colour) };
}

/** One wild fit must not flatten every other mark, so the axis ends at `ceiling` and greater errors stand at its end. */
export function raeAxis(raes: readonly number[], ceiling = 1.5): ScaleOptions {
  const greatest = raes.reduce((a, b) => Math.max(a, b), 0.01);
  return {
    label: greatest > ceiling ? `RAE (%), cut off at ${100 * ceiling}` : "RAE (%)",
    domain: [0, 100 * Math.min(ceiling, 1.08 * greatest)],
    percent: true,
    clamp: true,
    grid: true,
  };
}
