import type { ModelChange } from "@runcast/contract";
import type { Standing } from "@runcast/model";
import { ABSENT, age, counted, moment } from "../../format.ts";
import type { TaskView } from "../../views.ts";
import { Card } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";

const LISTED_CHANGES = 8;

const LEARNERS = new Map([
  ["median", "The same time for every run"],
  ["trend", "A power law in the inputs"],
  ["trend-forest", "The trend, corrected by forests and by the same work's runs"],
  ["two-stage", "Forecasts usage first, then time"],
]);

const REASONS: Record<ModelChange["reason"], string> = {
  growth: "trained on more runs",
  backlog: "trained on history that came in bulk",
  drift: "retrained after drift",
  manual: "retrained on request",
  rollback: "restored by a rollback",
};

/** RAE says little by itself, but all methods were tried on the same runs, so their ratios are those of their errors. */
const columnsBeside = (leastRae: number): Column<Standing>[] => [
  {
    heading: "Method",
    cell: ({ learner }) => (
      <>
        {learner} <span class="muted aside">{LEARNERS.get(learner)}</span>
      </>
    ),
  },
  { heading: "Error", look: "number", cell: ({ rae }) => errorText(rae, leastRae) },
];

function errorText(rae: number | undefined, leastRae: number): string {
  if (rae === undefined) return ABSENT;
  if (rae === leastRae) return "lowest";
  const times = rae / leastRae;
  if (times > 100) return "far higher";
  return times < 2 ? `${Math.ceil(100 * (times - 1))}% higher` : `${times.toFixed(1)} times that`;
}

export function ModelCard({ view: { model, summary } }: { view: TaskView }) {
  if (!model || !summary) {
    return (
      <Card title="No model yet" note="Its past runs answer until the first model, which is trained after five." />
    );
  }
  const { contest, trainedOnRuns } = summary;
  const standings = contest.toSorted((a, b) => b.share - a.share || (a.rae ?? Infinity) - (b.rae ?? Infinity));
  const method =
    contest.length > 1 ? "The first method answers. Each is judged on runs that it was not fitted to." : "";
  return (
    <Card
      title={`Model v${model.version}: ${model.learner}`}
      note={`Fitted to ${counted(trainedOnRuns, "run")}. ${method}`}
    >
      <Table columns={columnsBeside(Math.min(...contest.map(({ rae }) => rae ?? Infinity)))} rows={standings} />
    </Card>
  );
}

export function HistoryCard({ view: { record, nowMs } }: { view: TaskView }) {
  const { lastTraining: last, changes, training } = record;
  const verdict = last ? `Last training, ${age(last.atMs, nowMs)}: ${last.detail}.` : "It has never been trained.";
  return (
    <Card title="Training" note={training ? `${verdict} Training is due or under way.` : verdict}>
      <ol class="changes">
        {changes
          .slice(-LISTED_CHANGES)
          .reverse()
          .map(({ atMs, version, reason, learner, afterRuns }) => (
            <li key={`${atMs} ${version}`}>
              <span>
                <strong>v{version}</strong> {learner} <span class="muted">{REASONS[reason]}</span>
              </span>
              <span class="muted" title={moment(atMs)}>
                run {afterRuns}, {age(atMs, nowMs)}
              </span>
            </li>
          ))}
      </ol>
    </Card>
  );
}
