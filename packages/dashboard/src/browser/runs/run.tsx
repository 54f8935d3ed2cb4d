import type { RunForecast, RunTimeline } from "@runcast/contract";
import { ABSENT, clockTime, count, duration } from "../../format.ts";
import { usePolled } from "../api.ts";
import { Badge, Bar, Card, Pending, Tile, Title } from "../parts.tsx";
import { Breakable } from "./breakable.tsx";
import { Timeline } from "./timeline.tsx";
import {
  basisText,
  deadlineText,
  elapsedSeconds,
  failureText,
  isAtRisk,
  lookOf,
  roughly,
  warningText,
  wholePercent,
  withoutPromises,
} from "./wording.ts";

const INFERRED = {
  history: "Its history file ends here. The outcome is inferred from its tasks.",
  silence: "Its engine stated no end. The end and the outcome are inferred from its silence.",
};

export function RunPage({ query }: { query: string }) {
  const { data, error } = usePolled<RunTimeline>(query);
  if (!data) return <Pending error={error} />;
  const run = withoutPromises(data);
  if (run.state === "unknown") {
    return (
      <>
        <Title>No such run</Title>
        <Card title={run.run} note={`No event of ${run.workflow} has named this run, or it ended long ago.`} />
      </>
    );
  }

  const { workflow, state, holdingUp, failure, endedBy, earlierRuns } = run;
  const warnings = (run.warnings ?? []).filter((warning) => !warning.startsWith("failed-task:"));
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
      {failure && (
        <p class="notice name bad">
          <Breakable>{failureText(failure, run.at)}</Breakable>
        </p>
      )}
      <dl class="tiles">{state === "ended" ? <EndedTiles run={run} /> : <UnderWayTiles run={run} />}</dl>
      {holdingUp && (isHeldUp || !failure) && (
        <p class={`notice name ${isHeldUp ? "warning" : "active"}`}>
          <Breakable>{holdingUp.summary}</Breakable>
        </p>
      )}
      {endedBy && endedBy !== "engine" && !run.isGuess && <p class="notice quiet">{INFERRED[endedBy]}</p>}
      {warnings.map((warning) => (
        <p key={warning} class="notice quiet name">
          <Breakable>{warningText(warning)}</Breakable>
        </p>
      ))}
      <Card title="Timeline" note={earlierRuns > 0 ? basisText(run) : undefined}>
        <Timeline run={failure ? withoutExpected(run) : run} />
      </Card>
    </>
  );
}

function withoutExpected(run: RunTimeline): RunTimeline {
  const stages = run.stages.map((stage) => ({
    ...stage,
    expected: 0,
    bars: stage.bars.filter(({ state }) => state !== "expected"),
  }));
  return { ...run, stages: stages.filter(({ bars }) => bars.length > 0) };
}

function FinishTiles({ run }: { run: RunForecast }) {
  const { at, finishAt, quantiles, atLeastSeconds, failure } = run;
  if (run.isWrappingUp) {
    return (
      <>
        <Tile label="Expected finish" value="Any moment" note="every expected task is done" />
        <Tile label="Time left" value={ABSENT} note="the end is not yet confirmed" />
      </>
    );
  }
  if (!finishAt || !quantiles) {
    return (
      <>
        <Tile
          label="Expected finish"
          value={failure ? "None" : "Not known"}
          note={failure && "until the failure is made good"}
        />
        {atLeastSeconds === undefined ? (
          <Tile label="Time left" value={ABSENT} />
        ) : (
          <Tile label="Time left, at least" value={roughly(atLeastSeconds)} note="for the tasks known so far" />
        )}
      </>
    );
  }
  return (
    <>
      <Tile
        label="Expected finish"
        value={clockTime(finishAt.p50, at)}
        note={`${clockTime(finishAt.p05, at)} to ${clockTime(finishAt.p95, at)}, nine times in ten`}
      />
      <Tile
        label="Time left"
        value={roughly(quantiles.p50)}
        note={`${roughly(quantiles.p05)} to ${roughly(quantiles.p95)}`}
      />
    </>
  );
}

function UnderWayTiles({ run }: { run: RunForecast }) {
  const { at, progress, tasks, startedAt } = run;
  const { finished, running, queued = 0, pending } = tasks;
  const counts = [
    `${count(finished)} done, ${count(running)} running`,
    queued > 0 && `${count(queued)} queued`,
    pending > queued && `${count(pending - queued)} to come`,
  ];
  return (
    <>
      <FinishTiles run={run} />
      <Tile
        label="Work done"
        value={progress === undefined ? ABSENT : wholePercent(progress)}
        note={counts.filter(Boolean).join(", ")}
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
  const { at, startedAt = at, endedAt = at } = run;
  return (
    <>
      <Tile label="Started" value={clockTime(startedAt, at)} />
      <Tile label="Ended" value={clockTime(endedAt, at)} note={deadlineText(run)} />
      <Tile label="Took" value={duration(elapsedSeconds(run))} />
      <Tile label="Tasks done" value={count(run.tasks.finished)} />
    </>
  );
}
