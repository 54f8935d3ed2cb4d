import type { RunForecast, RunList } from "@runcast/contract";
import { ABSENT, age, clockTime, count, counted, duration } from "../../format.ts";
import { usePolled } from "../api.ts";
import { Badge, Bar, Card, Pending, Title } from "../parts.tsx";
import { type Route, runQuery } from "../route.ts";
import { type Column, Table } from "../table.tsx";
import { Breakable } from "./breakable.tsx";
import { elapsedSeconds, lookOf, roughly, wholePercent, withoutPromises } from "./wording.ts";

const RUN: Column<RunForecast> = {
  heading: "Run",
  cell: (run) => (
    <>
      <a class="name" href={`#/${runQuery(run)}`}>
        <Breakable>{run.run}</Breakable>
      </a>{" "}
      <span class="name muted">{run.workflow}</span>
    </>
  ),
};

const UNDER_WAY: Column<RunForecast>[] = [
  RUN,
  {
    heading: "Progress",
    cell: (run) => (
      <div class="together">
        <Badge look={lookOf(run)} />
        {run.progress !== undefined && (
          <span class="together">
            <Bar share={run.progress} /> {wholePercent(run.progress)}
          </span>
        )}
      </div>
    ),
  },
  { heading: "Running for", look: "number wide", cell: (run) => duration(elapsedSeconds(run)) },
  {
    heading: "Time left, nine in ten",
    look: "number wide",
    cell: timeLeftText,
  },
  {
    heading: "Finish",
    look: "number",
    cell: (run) => {
      const { finishAt, seconds, at } = run;
      if (run.isWrappingUp) return <span class="muted">tasks done</span>;
      if (!finishAt || seconds === null) return <span class="muted">not known</span>;
      return (
        <>
          <strong>{clockTime(finishAt.p50, at)}</strong> <span class="muted aside">in {roughly(seconds)}</span>
        </>
      );
    },
  },
];

function timeLeftText(run: RunForecast): string {
  const { quantiles, atLeastSeconds } = run;
  if (atLeastSeconds !== undefined) return `at least ${roughly(atLeastSeconds)}`;
  return quantiles && !run.isWrappingUp ? `${roughly(quantiles.p05)} to ${roughly(quantiles.p95)}` : ABSENT;
}

const ENDED: Column<RunForecast>[] = [
  RUN,
  { heading: "Outcome", cell: (run) => <Badge look={lookOf(run)} /> },
  { heading: "Tasks", look: "number wide", cell: ({ tasks }) => count(tasks.finished) },
  { heading: "Ended", look: "number wide", cell: ({ endedAt, at }) => age(Date.parse(endedAt ?? at), Date.parse(at)) },
  { heading: "Took", look: "number", cell: (run) => duration(elapsedSeconds(run)) },
];

export function RunsPage({ route: { query } }: { route: Route }) {
  const { data: runs, error } = usePolled<RunList>(`runs?${query}`);
  const workflow = query.get("workflow");
  return (
    <>
      <Title>{workflow === null ? "Workflow runs" : `Runs of ${workflow}`}</Title>
      {runs ? <UnderWayCard runs={runs} /> : <Pending error={error} />}
      {runs && runs.recent.length > 0 && (
        <Card title="Ended lately">
          <Table columns={ENDED} rows={runs.recent} keyOf={runQuery} />
        </Card>
      )}
    </>
  );
}

export function UnderWayCard({ runs: { underWay, underWayCount } }: { runs: RunList }) {
  if (underWayCount === 0) {
    return <Card title="No run is under way" note="Events that share a workflow and a run make up a workflow run." />;
  }
  const cut = underWay.length < underWayCount ? `These ${underWay.length} started last.` : undefined;
  return (
    <Card title={`${counted(underWayCount, "run")} under way`} note={cut}>
      <Table columns={UNDER_WAY} rows={underWay.map(withoutPromises)} keyOf={runQuery} />
    </Card>
  );
}
