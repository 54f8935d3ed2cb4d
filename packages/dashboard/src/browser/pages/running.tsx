import type { TaskType } from "@runcast/contract";
import { useState } from "preact/hooks";
import { count, duration } from "../../format.ts";
import type { RunningRow, RunningView } from "../../views.ts";
import { usePolled } from "../api.ts";
import { Pager } from "../pager.tsx";
import { Badge, Bar, Card, CommandLine, HEALTH, type Look, Pending, TaskLink, Title } from "../parts.tsx";
import { queryOf, type Route, replaceQuery, runQuery } from "../route.ts";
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

export function RunningPage({ route }: { route: Route }) {
  const page = Math.max(0, Number.parseInt(route.query.get("page") ?? "", 10) - 1 || 0);
  const { data, error } = usePolled<RunningView>(`running?page=${page}`);
  return (
    <>
      <Title>Running tasks</Title>
      {!data ? (
        <Pending error={error} />
      ) : data.rows.length > 0 ? (
        <RunningCard running={data} onPage={(next) => replaceQuery(route.page, { page: String(next + 1) })} />
      ) : (
        <Card
          title="Nothing is running"
          note="A task is listed from its start event, one with the status “running”, until it ends."
        />
      )}
    </>
  );
}

export function RunningOfType({ type }: { type: TaskType }) {
  const [page, setPage] = useState(0);
  const { data } = usePolled<RunningView>(`running?${queryOf({ ...type, page: String(page) })}`);
  return data?.rows.length ? <RunningCard running={data} onPage={setPage} /> : null;
}

function RunningCard({ running, onPage }: { running: RunningView; onPage: (page: number) => void }) {
  const { rows, overdue, lost, lostWorkflows, page, pageRows } = running;
  return (
    <Card
      title={`${count(running.count)} running, ${count(overdue)} overdue${lost > 0 ? `, ${count(lost)} lost` : ""}`}
      note="Overdue means past the 95% quantile. One healthy run in twenty gets there."
    >
      {lost > 0 && (
        <div class="notice quiet">
          A lost task's end has not come for so long that it probably never will. It stays here until its end is sent,
          or until it is closed:
          {lostWorkflows.map((workflow) => (
            <p key={workflow}>
              <CommandLine words={["close", "--lost", `--workflow=${workflow}`]} />
            </p>
          ))}
        </div>
      )}
      <Table columns={COLUMNS} rows={rows} keyOf={({ workflow, id }) => JSON.stringify([workflow, id])} />
      <Pager page={page} pageRows={pageRows} total={running.count + lost} onChange={onPage} />
    </Card>
  );
}
