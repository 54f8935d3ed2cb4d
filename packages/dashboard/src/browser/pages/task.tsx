import { ABSENT, age, count, counted, duration, interval, moment, percent } from "../../format.ts";
import { driftText } from "../../plain-words.ts";
import type { RunPoint, TaskView } from "../../views.ts";
import { Refusal, usePolled } from "../api.ts";
import { DurationChart, ERROR_WINDOW_RUNS, ErrorChart } from "../charts/task-charts.tsx";
import { SavingsCard } from "../decisions/savings.tsx";
import { Badge, Card, CommandLine, HEALTH, Pending, Problem, ProvisionalNotice, Tile, Title } from "../parts.tsx";
import { type Route, taskQuery, typeIn } from "../route.ts";
import { type Column, Table } from "../table.tsx";
import { TRIAL_NOTE, TrialForm } from "../trial/form.tsx";
import { HistoryCard, ModelCard } from "./model.tsx";
import { RunningOfType } from "./running.tsx";

const RUN_COLUMNS: Column<RunPoint>[] = [
  { heading: "Id", cell: ({ id }) => <code class="name">{id}</code> },
  { heading: "Finished", look: "wide", cell: ({ finishedAtMs }) => moment(finishedAtMs) },
  { heading: "Actual", look: "number", cell: ({ seconds }) => duration(seconds) },
  { heading: "Predicted", look: "number", cell: ({ predicted }) => duration(predicted?.p50) },
  { heading: "90% interval", look: "number wide", cell: ({ predicted }) => interval(predicted) },
];

export function TaskPage({ route }: { route: Route }) {
  const { data: view, error } = usePolled<TaskView>(taskQuery(typeIn(route)));
  if (error instanceof Refusal) {
    return (
      <>
        <Title>No such task type</Title>
        <Card title="None of its runs has started, its name is a one-off, or it was forgotten" note={error.message} />
      </>
    );
  }
  if (!view) return <Pending error={error} />;

  const { workflow, task, runs, record } = view;
  return (
    <>
      <div class="heading">
        <Title>{task}</Title>
        <Badge look={HEALTH[view.health]} />
        <span class="name muted">in workflow {workflow}</span>
      </div>
      {record.held && (
        <p class="notice held">
          Rolled back to v{record.serving}. Nothing is trained until{" "}
          <CommandLine words={["retrain", `--workflow=${workflow}`, "--", task]} />.
        </p>
      )}
      {record.lastTraining?.outcome === "failed" && <Problem>Training failed: {record.lastTraining.detail}</Problem>}
      {view.isProvisional && <ProvisionalNotice />}
      <Trouble view={view} />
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
            Off by <span class="muted">as a share of the duration, over {ERROR_WINDOW_RUNS} runs</span>
          </h3>
          <ErrorChart view={view} />
          <details>
            <summary>The same runs as a table</summary>
            <Table columns={RUN_COLUMNS} rows={runs.toReversed()} />
          </details>
        </Card>
      )}
      <SavingsCard type={{ workflow, task }} />
      <div class="pair">
        <ModelCard view={view} />
        <HistoryCard view={view} />
      </div>
      <RunningOfType type={{ workflow, task }} />
      <Card title="Try a prediction" note={TRIAL_NOTE}>
        <TrialForm example={view.example} route={route} />
      </Card>
    </>
  );
}

function Trouble({ view: { health, remark, drift, drifting } }: { view: TaskView }) {
  return (
    <>
      {health === "killed" && (
        <Problem>
          Its runs are being killed: {remark}. The figures below cover only those that succeeded.{" "}
          <code>runcast limits</code> says what to ask for.
        </Problem>
      )}
      {drift && <DriftNotice drift={drift} isDrifting={drifting} />}
    </>
  );
}

function DriftNotice({ drift, isDrifting }: { drift: NonNullable<TaskView["drift"]>; isDrifting?: boolean }) {
  const change = `Its runs became ${driftText(drift)} on ${moment(drift.sinceMs)}.`;
  if (isDrifting) return <Problem>{change} Predictions have not caught up yet.</Problem>;
  if (drift.recoveredAtMs === undefined)
    return <p class="notice quiet">{change} The error has not been seen to come back.</p>;
  return (
    <p class="notice good">
      {change} Predictions recovered on {moment(drift.recoveredAtMs)}.
    </p>
  );
}

function Tiles({ view: { runs, samples, accuracy, health, lastFinishedAtMs, nowMs } }: { view: TaskView }) {
  const inside = runs.flatMap(({ seconds, predicted }) =>
    predicted ? [predicted.p05 <= seconds && seconds <= predicted.p95] : [],
  );
  return (
    <dl class="tiles">
      <Tile
        label="Predictions are off by"
        value={percent(accuracy?.errorShare)}
        note={accuracy && `of the duration, over ${counted(accuracy.runs, "run")}`}
        tone={health === "drifting" ? "bad" : undefined}
      />
      <Tile
        label="“Same as last time”"
        value={percent(accuracy?.lastRunErrorShare)}
        note={accuracy && "on the same runs"}
      />
      <Tile
        label="Inside the 90% interval"
        value={inside.length > 0 ? percent(inside.filter(Boolean).length / inside.length) : ABSENT}
        note={`of ${counted(inside.length, "charted run")}`}
      />
      <Tile
        label="Succeeded runs"
        value={count(samples)}
        note={samples > 0 ? `last one ${age(lastFinishedAtMs, nowMs)}` : "none so far"}
      />
    </dl>
  );
}
