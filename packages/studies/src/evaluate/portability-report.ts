import { boxY } from "@observablehq/plot";
import { groupBy, median } from "@runcast/model";
import { COLOURS, raeAxis, WIDTH } from "../report/axes.ts";
import { type Chart, charts, type Section, table, text } from "../report/report.ts";
import { counted, points } from "../report/wording.ts";
import { OUR_MODEL } from "./accuracy-report.ts";
import type { Evaluation } from "./evaluate.ts";
import { ADDED_RUNS, type PortabilityPoint } from "./portability.ts";

const MODELS = [
  { key: "twoStageForest", name: "Two-stage forest", colour: COLOURS.blue },
  { key: "defaultModel", name: OUR_MODEL, colour: COLOURS.green },
] as const;

export function portabilitySections(study: NonNullable<Evaluation["portability"]>): Section[] {
  return [...groupBy(study.points, ({ hidden }) => hidden)].map(([hidden, ofHidden]) => {
    const tasks = [...groupBy(ofHidden, ({ name }) => name)];
    const rows = tasks.flatMap(([task, ofTask]) =>
      MODELS.map(({ key, name }) => {
        const raesAt = (count: number) => ofTask.find(({ addedRuns }) => addedRuns === count)?.[key] ?? [];
        const medians = ADDED_RUNS.map((count) => raesAt(count).filter((rae) => rae !== null));
        return [task, name, ...medians.map((raes) => points(raes.length > 0 ? median(raes) : null))];
      }),
    );
    return {
      title: `Portability to ${hidden}`,
      blocks: [
        text(
          `The runs whose ${study.field} is ${hidden} are hidden. Some are added back at random, and the rest are predicted. The table gives the median RAE of ${study.repeats} draws by the number added, or a dash where too few would be left to test. It covers ${counted(tasks.length, "task type")}; --only names others.`,
        ),
        table(["Task", "Model", ...ADDED_RUNS.map((count) => `+${count}`)], rows, 2),
        charts(...tasks.map(([task, ofTask]) => boxPlot(task, ofTask, hidden))),
      ],
    };
  });
}

function boxPlot(task: string, ofTask: PortabilityPoint[], hidden: string): Chart {
  const draws = ofTask.flatMap((point) =>
    MODELS.flatMap(({ key, name }) =>
      point[key].filter((rae) => rae !== null).map((rae) => ({ added: point.addedRuns, model: name, rae })),
    ),
  );
  const names = MODELS.map(({ name }) => name);
  return {
    caption: task,
    plot: {
      width: WIDTH.half,
      height: 280,
      fx: { label: `Runs added from ${hidden}`, padding: 0.25 },
      x: { axis: null, domain: names },
      y: raeAxis(
        draws.map(({ rae }) => rae),
        3,
      ),
      color: { legend: true, domain: names, range: MODELS.map(({ colour }) => colour) },
      marks: [boxY(draws, { fx: "added", x: "model", y: "rae", fill: "model", fillOpacity: 0.35, stroke: "model" })],
    },
  };
}
