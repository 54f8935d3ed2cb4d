import type { ModelChange } from "@runcast/contract";
import type { Standing, TaskView } from "../../views.ts";
import { age, counted, moment, percent } from "../format.ts";
import { Bar, Card } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";

const LISTED_CHANGES = 8;

const LEARNERS = new Map([
  ["median", "The same time for every run"],
  ["recent-median", "The median of the latest runs"],
  ["last-repeats", "What the same work took lately"],
  ["same-input", "What the same inputs took before"],
  ["trend", "A power law in the inputs"],
  ["trend-forest", "The trend, and a forest on what it leaves"],
  ["forest", "A quantile forest"],
  ["two-stage", "Forecasts usage first, then time"],
]);

const REASONS: Record<ModelChange["reason"], string> = {
  growth: "trained on more runs",
  drift: "retrained after drift",
  manual: "retrained on request",
  rollback: "restored by a rollback",
};

const COLUMNS: Column<Standing>[] = [
  {
    heading: "Candidate",
    cell: ({ learner }) => (
      <>
        {learner} <span class="muted aside">{LEARNERS.get(learner)}</span>
      </>
    ),
  },
  { heading: "Held-out RAE", look: "number", cell: ({ rae }) => percent(rae) },
  {
    heading: "Share",
    look: "number",
    cell: ({ share }) => (
      <>
        {percent(share)} <Bar share={share} />
      </>
    ),
  },
];

export function ModelCard({ view: { model, summary } }: { view: TaskView }) {
  if (!model || !summary) {
    return (
      <Card title="No model yet" note="Its past runs answer until the first model, which is trained after five." />
    );
  }
  const { contest, trainedOnRuns, validationRae } = summary;
  const standings = contest.toSorted((a, b) => b.share - a.share || (a.rae ?? Infinity) - (b.rae ?? Infinity));
  const method =
    contest.length > 1 ? "Candidates are blended by how well they predict runs that they were not fitted to." : "";
  const score = validationRae === undefined ? "" : `, with a held-out RAE of ${percent(validationRae)}`;
  return (
    <Card
      title={`Model v${model.version}: ${model.learner}`}
      note={`Fitted to ${counted(trainedOnRuns, "run")}${score}. ${method}`}
    >
      <Table columns={COLUMNS} rows={standings} />
    </Card>
  );
}

export function HistoryCard({ view: { record, changePointsMs, nowMs } }: { view: TaskView }) {
  const { lastTraining: last, changes, training } = record;
  const verdict = last ? `Last training, ${age(last.atMs, nowMs)}: ${last.detail}.` : "It has never been trained.";
  const driftMs = changePointsMs.at(-1);
  return (
    <Card title="Training" note={training ? `${verdict} Training is due or under way.` : verdict}>
      {driftMs !== undefined && <p class="notice drifting">Its times last changed on {moment(driftMs)}.</p>}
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
