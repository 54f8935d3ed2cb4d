import type { RunPoint, TaskView } from "../../views.ts";
import { Refusal, usePolled } from "../api.ts";
import { DurationChart, RaeChart } from "../charts/task-charts.tsx";
import { ABSENT, age, count, counted, duration, interval, moment, percent } from "../format.ts";
import { Badge, Card, Problem, Tile, Title } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";
import { TRIAL_NOTE, TrialForm } from "../trial/form.tsx";
import { HistoryCard, ModelCard } from "./model.tsx";
import { RunningCard } from "./running.tsx";

const RUN_COLUMNS: Column<RunPoint>[] = [
  { heading: "Id", cell: ({ id }) => <code class="name">{id}</code> },
  { heading: "Finished", look: "wide", cell: ({ finishedAtMs }) => moment(finishedAtMs) },
  { heading: "Actual", look: "number", cell: ({ seconds }) => duration(seconds) },
  { heading: "Predicted", look: "number", cell: ({ predicted }) => duration(predicted?.p50) },
  { heading: "90% interval", look: "number wide", cell: ({ predicted }) => interval(predicted) },
  { heading: "Rolling RAE", look: "number wide", cell: ({ rollingRae }) => percent(rollingRae) },
];

export function TaskPage({ query }: { query: string }) {
  const { data: view, error } = usePolled<TaskView>(query);
  if (error instanceof Refusal) {
    return (
      <>
        <Title>No such task type</Title>
        <Card title="It may have been forgotten" note={error.message} />
      </>
    );
  }
  if (!view) return error ? <Problem>{error.message}.</Problem> : <p class="muted">Loading…</p>;

  const { workflow, task, runs, record, runningTasks } = view;
  return (
    <>
      <div class="heading">
        <Title>{task}</Title>
        <Badge health={view.health} />
        <span class="name muted">in workflow {workflow}</span>
      </div>
      {record.held && (
        <p class="notice held">
          Rolled back to v{record.serving}. Nothing is trained until <code>runcast retrain</code>.
        </p>
      )}
      {record.lastTraining?.outcome === "failed" && <Problem>Training failed: {record.lastTraining.detail}</Problem>}
      <Tiles view={view} />
      {runs.length === 0 ? (
        <Card title="No run has succeeded yet" note="Only a succeeded run is a sample of the duration." />
      ) : (
        <Card
          title="Predicted and actual"
          note={`Each run was predicted before it was learned. Showing ${runs.length} of ${count(view.samples)}.`}
        >
          <DurationChart view={view} />
          <h3>
            Rolling RAE <span class="muted">100% is no better than guessing the mean</span>
          </h3>
          <RaeChart view={view} />
          <details>
            <summary>The same runs as a table</summary>
            <Table columns={RUN_COLUMNS} rows={runs.toReversed()} />
          </details>
        </Card>
      )}
      <div class="pair">
        <ModelCard view={view} />
        <HistoryCard view={view} />
      </div>
      {runningTasks.count > 0 && <RunningCard running={runningTasks} />}
      <Card title="Try a prediction" note={TRIAL_NOTE}>
        <TrialForm type={{ workflow, task }} example={view.example} />
      </Card>
    </>
  );
}

function Tiles({ view: { runs, samples, rollingRae, health, lastFinishedAtMs, limits, nowMs } }: { view: TaskView }) {
  const inside = runs.flatMap(({ seconds, predicted }) =>
    predicted ? [predicted.p05 <= seconds && seconds <= predicted.p95] : [],
  );
  const { checked = 0, exceeded = 0 } = limits?.seconds ?? {};
  return (
    <dl class="tiles">
      <Tile
        label="Rolling RAE"
        value={percent(rollingRae)}
        note="lower is better"
        tone={health === "drifting" ? health : undefined}
      />
      <Tile
        label="Inside the 90% interval"
        value={inside.length > 0 ? percent(inside.filter(Boolean).length / inside.length) : ABSENT}
        note={`of ${counted(inside.length, "charted run")}`}
      />
      <Tile
        label="Over the advised time limit"
        value={checked > 0 ? percent(exceeded / checked) : ABSENT}
        note={`of ${counted(checked, "checked run")}`}
      />
      <Tile
        label="Succeeded runs"
        value={count(samples)}
        note={samples > 0 ? `last one ${age(lastFinishedAtMs, nowMs)}` : "none so far"}
      />
    </dl>
  );
}
