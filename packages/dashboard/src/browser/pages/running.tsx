import { count, duration } from "../../format.ts";
import type { RunningRow, RunningView } from "../../views.ts";
import { Badge, Bar, Card, HEALTH, type Look, TaskLink, Title } from "../parts.tsx";
import { runQuery } from "../route.ts";
import { type Column, Table } from "../table.tsx";

const LOST: Look = { label: "Lost", tone: "quiet", meaning: "No end has come for far too long" };

const COLUMNS: Column<RunningRow>[] = [
  {
    heading: "Task",
    cell: (row) => (
      <>
        <TaskLink type={row} /> <Whereabouts row={row} />
      </>
    ),
  },
  { heading: "Progress", cell: (row) => <Progress row={row} /> },
  { heading: "Elapsed", look: "number", cell: ({ elapsedSeconds }) => duration(elapsedSeconds) },
  { heading: "Predicted", look: "number wide", cell: ({ predicted }) => duration(predicted?.p50) },
  { heading: "Overdue after", look: "number wide", cell: ({ predicted }) => duration(predicted?.p95) },
];

function Whereabouts({ row: { workflow, run, subject, id } }: { row: RunningRow }) {
  return (
    <span class="aside">
      {subject && <span class="name">{subject} </span>}
      {run && (
        <span class="name">
          in run <a href={`#/${runQuery({ workflow, run })}`}>{run}</a>
        </span>
      )}
      <code class="name muted">{id}</code>
    </span>
  );
}

function Progress({ row: { isLost, isOverdue, predicted, elapsedSeconds } }: { row: RunningRow }) {
  if (!isLost && !isOverdue) {
    return predicted ? <Bar share={elapsedSeconds / predicted.p95} /> : <span class="muted">unknown</span>;
  }
  return (
    <>
      <Badge look={isLost ? LOST : HEALTH.overdue} />
      {predicted && <span class="muted aside">{duration(elapsedSeconds - predicted.p95)} late</span>}
    </>
  );
}

export function RunningPage({ running }: { running: RunningView }) {
  return (
    <>
      <Title>Running tasks</Title>
      {running.rows.length > 0 ? (
        <RunningCard running={running} />
      ) : (
        <Card
          title="Nothing is running"
          note="A task is listed from its start event, one with the status “running”, until it ends."
        />
      )}
    </>
  );
}

export function RunningCard({ running }: { running: RunningView }) {
  const { rows, overdue, lost } = running;
  const cut = rows.length < running.count + lost ? ` These are the ${rows.length} furthest along.` : "";
  return (
    <Card
      title={`${count(running.count)} running, ${count(overdue)} overdue${lost > 0 ? `, ${count(lost)} lost` : ""}`}
      note={`Overdue means past the 95% quantile. One healthy run in twenty gets there.${cut}`}
    >
      {lost > 0 && (
        <p class="notice quiet">
          A lost task's end has not come for so long that it probably never will. It stays here until its end is sent,
          or until <code>runcast close --lost</code>.
        </p>
      )}
      <Table columns={COLUMNS} rows={rows} keyOf={({ workflow, id }) => JSON.stringify([workflow, id])} />
    </Card>
  );
}
