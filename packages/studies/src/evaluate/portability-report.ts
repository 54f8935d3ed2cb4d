import { boxY } from "@observablehq/plot";
import { groupBy, median } from "@runcast/model";
import { COLOURS, raeAxis, seriesColours } from "../report/charts.ts";
import { type Block, type Chart, charts, type Section, table, text } from "../report/report.ts";
import { counted, listed, points } from "../wording.ts";
import { type CurvePoint, elbowOf } from "../work/elbow.ts";
import { beatsTheMean } from "../work/scoring.ts";
import { OUR_MODEL } from "./accuracy-report.ts";
import type { Evaluation } from "./evaluate.ts";
import type { LeftOut } from "./hiding.ts";
import { ADDED_RUNS, type PortabilityPoint } from "./portability.ts";

type Study = NonNullable<Evaluation["portability"]>;

const MODELS = [
  { key: "twoStageForest", name: "Two-stage forest", phrase: "the two-stage forest", colour: COLOURS.blue },
  { key: "defaultModel", ...OUR_MODEL, phrase: "Runcast's default model" },
] as const;
type Model = (typeof MODELS)[number];

/** A curve that ends before this many added runs is too short to have levelled off. */
const SHORTEST_CURVE_RUNS = 5;

/** How many runs a new machine needs, over every task type and hidden machine. */
export function newMachineFindings(study: Study | undefined): string[] {
  if (!study) return ["How many runs a new machine needs was not measured. --hide type or --hide provider does that."];
  const cases = [...groupBy(study.points, ({ hidden, name }) => JSON.stringify([hidden, name])).values()];
  const scope = cases.length > 1 ? ` These are medians over ${cases.length} pairs of a task type and a machine.` : "";
  return [
    `${MODELS.toReversed()
      .map((model) => needsText(cases, model))
      .join(" ")}${scope}`,
  ];
}

function needsText(cases: readonly PortabilityPoint[][], model: Model): string {
  const curves = cases.map((ofCase) => curveOf(ofCase, model)).filter((curve) => curve.length > 0);
  if (curves.length === 0)
    return `With ${model.phrase}, no error can be given: the hidden runs all took the same time.`;
  // Of two middle cases it takes the one that needs more, so the answer is always a number that was tried.
  const typical = (runsOf: (curve: CurvePoint[]) => number) =>
    curves.map(runsOf).sort((a, b) => a - b)[curves.length >> 1]!;
  const needed = typical((curve) => runsNeeded(curve) ?? Infinity);
  const amount = needed === 0 ? "no runs of its own" : `about ${counted(needed, "run")} of each task type`;
  const [first, last] = [0, -1].map((end) => median(curves.map((curve) => curve.at(end)!.rae)));
  const added = typical((curve) => curve.at(-1)!.runs);
  const errors = `the RAE is ${points(first)}% with none${added > 0 ? `, and ${points(last)}% with ${added}` : ""}`;
  return `With ${model.phrase}, a new machine needs ${needed === Infinity ? "more runs than could be tried" : amount}: ${errors}.`;
}

export function portabilitySections(study: Study): Section[] {
  const leftOut = groupBy(study.leftOut, ({ hidden }) => hidden);
  const studied = groupBy(study.points, ({ hidden }) => hidden);
  return [...new Set([...studied.keys(), ...leftOut.keys()])].map((hidden) => ({
    title: `Portability to ${hidden}`,
    blocks: [...resultBlocks(study, hidden, studied.get(hidden) ?? []), ...leftOutBlocks(leftOut.get(hidden) ?? [])],
  }));
}

function resultBlocks({ field, repeats }: Study, hidden: string, ofHidden: PortabilityPoint[]): Block[] {
  const tasks = [...groupBy(ofHidden, ({ name }) => name)];
  if (tasks.length === 0) return [];
  const rows = tasks.flatMap(([task, ofTask]) =>
    MODELS.map((model) => {
      const curve = curveOf(ofTask, model);
      const raes = ADDED_RUNS.map((count) => points(curve.find(({ runs }) => runs === count)?.rae));
      return [task, model.name, ...raes, String(runsNeeded(curve) ?? "more")];
    }),
  );
  return [
    text(
      `The runs whose ${field} is ${hidden} are hidden. Some are added back at random, and the rest are predicted. The table gives the median RAE of ${counted(repeats, "draw")} by the number added, or a dash where too few would be left to test. The last column is the number from which the error has levelled off.`,
    ),
    table(["Task", "Model", ...ADDED_RUNS.map((count) => `+${count}`), "Needs"], rows, 2),
    charts(...tasks.map(([task, ofTask]) => boxPlot(task, ofTask, hidden))),
  ];
}

function leftOutBlocks(leftOut: readonly LeftOut[]): Block[] {
  return [...groupBy(leftOut, ({ reason }) => reason)].map(([reason, each]) =>
    text(`Left out (${reason}): ${listed(each.map(({ name }) => name))}.`),
  );
}

/** The median error of the draws, by the number of runs added. */
function curveOf(ofTask: readonly PortabilityPoint[], { key }: Model): CurvePoint[] {
  return ofTask.flatMap((point) => {
    const raes = point[key].filter((rae) => rae !== null);
    return raes.length > 0 ? [{ runs: point.addedRuns, rae: median(raes) }] : [];
  });
}

/** What remains is judged beside the error with no runs. One that is level but no better than the mean's has yet to fall. */
function runsNeeded(curve: readonly CurvePoint[]): number | null {
  const last = curve.at(-1);
  if (!last || last.runs < SHORTEST_CURVE_RUNS || !beatsTheMean(last.rae)) return null;
  return elbowOf(curve, Math.min(1, curve[0]!.rae));
}

function boxPlot(task: string, ofTask: PortabilityPoint[], hidden: string): Chart {
  const draws = ofTask.flatMap((point) =>
    MODELS.flatMap(({ key, name }) =>
      point[key].filter((rae) => rae !== null).map((rae) => ({ added: point.addedRuns, model: name, rae })),
    ),
  );
  const raes = draws.map(({ rae }) => rae);
  return {
    caption: task,
    isSmall: true,
    plot: () => ({
      height: 260,
      fx: { label: `Runs added from ${hidden}`, padding: 0.25 },
      x: { axis: null, domain: MODELS.map(({ name }) => name) },
      y: raeAxis(raes, 3),
      color: seriesColours(MODELS),
      marks: [boxY(draws, { fx: "added", x: "model", y: "rae", fill: "model", fillOpacity: 0.35, stroke: "model" })],
    }),
  };
}
