import type { RunningRow, RunningView } from "../../views.ts";
import { count, duration } from "../format.ts";
import { Badge, Bar, Card, TaskLink, Title } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";

const COLUMNS: Column<RunningRow>[] = [
  {
    heading: "Task",
    cell: (row) => (
      <>
        <TaskLink type={row} /> <code class="name aside">{row.id}</code>
      </>
    ),
  },
  {
    heading: "Progress",
    cell: ({ overdue, predicted, elapsedSeconds }) => {
      if (overdue) return <Badge health="overdue" />;
      return predicted ? <Bar share={elapsedSeconds / predicted.p95} /> : <span class="muted">unknown</span>;
    },
  },
  { heading: "Elapsed", look: "number", cell: ({ elapsedSeconds }) => duration(elapsedSeconds) },
  { heading: "Predicted", look: "number wide", cell: ({ predicted }) => duration(predicted?.p50) },
  { heading: "Overdue after", look: "number wide", cell: ({ predicted }) => duration(predicted?.p95) },
];

export function RunningPage({ running }: { running: RunningView }) {
  return (
    <>
      <Title>Running tasks</Title>
      {running.count > 0 ? (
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
  const { rows, overdue } = running;
  const cut = rows.length < running.count ? ` These are the ${rows.length} furthest along.` : "";
  return (
    <Card
      title={`${count(running.count)} running, ${count(overdue)} overdue`}
      note={`Overdue means past the 95% quantile. One healthy run in twenty gets there.${cut}`}
    >
      <Table columns={COLUMNS} rows={rows} keyOf={({ workflow, id }) => JSON.stringify([workflow, id])} />
    </Card>
  );
}
