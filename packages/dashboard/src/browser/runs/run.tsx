import type { RunForecast, RunTimeline } from "@runcast/contract";
import { ABSENT, clockTime, count, duration } from "../../format.ts";
import { usePolled } from "../api.ts";
import { Badge, Bar, Card, Pending, Tile, Title } from "../parts.tsx";
import { Timeline } from "./timeline.tsx";
import { basisText, elapsedSeconds, isAtRisk, lookOf, roughly, warningText, wholePercent } from "./wording.ts";

export function RunPage({ query }: { query: string }) {
  const { data: run, error } = usePolled<RunTimeline>(query);
  if (!run) return <Pending error={error} />;
  if (run.state === "unknown") {
    return (
      <>
        <Title>No such run</Title>
        <Card title={run.run} note={`No event of ${run.workflow} has named this run, or it ended long ago.`} />
      </>
    );
  }

  const { workflow, state, holdingUp, earlierRuns, warnings = [] } = run;
  const isHeldUp = state === "stalled" || holdingUp?.cause === "late-task";
  return (
    <>
      <div class="heading">
        <Title>{run.run}</Title>
        <Badge look={lookOf(run)} />
        <span class="name muted">
          a run of <a href={`#/runs?${new URLSearchParams({ workflow })}`}>{workflow}</a>
        </span>
      </div>
      <dl class="tiles">{state === "ended" ? <EndedTiles run={run} /> : <UnderWayTiles run={run} />}</dl>
      {holdingUp && <p class={`notice name ${isHeldUp ? "warning" : "active"}`}>{holdingUp.summary}</p>}
      {warnings.map((warning) => (
        <p key={warning} class="notice quiet name">
          {warningText(warning)}
        </p>
      ))}
      <Card title="Timeline" note={earlierRuns > 0 ? basisText(run) : undefined}>
        <Timeline run={run} />
      </Card>
    </>
  );
}

function UnderWayTiles({ run }: { run: RunForecast }) {
  const { at, finishAt, quantiles, progress, tasks, startedAt } = run;
  const counts = `${count(tasks.finished)} done, ${count(tasks.running)} running`;
  return (
    <>
      <Tile
        label="Expected finish"
        value={finishAt ? clockTime(finishAt.p50, at) : "Not known"}
        note={finishAt && `${clockTime(finishAt.p05, at)} to ${clockTime(finishAt.p95, at)}, nine times in ten`}
      />
      <Tile
        label="Time left"
        value={quantiles ? roughly(quantiles.p50) : ABSENT}
        note={quantiles && `${roughly(quantiles.p05)} to ${roughly(quantiles.p95)}`}
      />
      <Tile
        label="Work done"
        value={progress === undefined ? ABSENT : wholePercent(progress)}
        note={tasks.pending > 0 ? `${counts}, ${count(tasks.pending)} to come` : counts}
      >
        {progress !== undefined && <Bar share={progress} />}
      </Tile>
      {run.deadlineAt ? (
        <Tile
          label="Chance of meeting the deadline"
          value={run.deadlineChance === undefined ? "Not known" : wholePercent(Math.min(run.deadlineChance, 0.99))}
          note={`due at ${clockTime(run.deadlineAt, at)}`}
          tone={isAtRisk(run) ? "warning" : undefined}
        />
      ) : (
        <Tile
          label="Running for"
          value={duration(elapsedSeconds(run))}
          note={`since ${clockTime(startedAt ?? at, at)}`}
        />
      )}
    </>
  );
}

function EndedTiles({ run }: { run: RunForecast }) {
  const { at, startedAt = at, endedAt = at, deadlineAt, deadlineChance } = run;
  const deadline = deadlineAt && `${deadlineChance ? "met" : "missed"} its deadline, ${clockTime(deadlineAt, at)}`;
  return (
    <>
      <Tile label="Started" value={clockTime(startedAt, at)} />
      <Tile label="Ended" value={clockTime(endedAt, at)} note={deadline} />
      <Tile label="Took" value={duration(elapsedSeconds(run))} />
      <Tile label="Tasks done" value={count(run.tasks.finished)} />
    </>
  );
}
