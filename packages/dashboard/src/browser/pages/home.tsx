import { age, count, counted } from "../../format.ts";
import type { Overview } from "../../views.ts";
import { StoppedNotice } from "../decisions/rails.tsx";
import { SavingsCard } from "../decisions/savings.tsx";
import { Card, Problem, ProvisionalNotice, Tile, Title } from "../parts.tsx";
import type { Route } from "../route.ts";
import { UnderWayCard } from "../runs/list.tsx";
import { FirstSteps } from "./first-steps.tsx";
import { TaskList } from "./task-list.tsx";

export function HomePage({ overview, route }: { overview: Overview; route: Route }) {
  const { tasks, events, running, rejects, gaps, lastEventAtMs, nowMs } = overview;
  const troubled = tasks.filter(({ health }) => health === "drifting" || health === "killed").length;
  const latest = (atMs: number | undefined) => (atMs === undefined ? "none so far" : `last one ${age(atMs, nowMs)}`);
  const underWay = overview.runs.underWayCount > 0 && <UnderWayCard runs={overview.runs} />;
  return (
    <>
      <Title>Overview</Title>
      {gaps.length > 0 && (
        <Problem>
          Some events were lost. <a href="#/rejected">See which</a>.
        </Problem>
      )}
      {overview.guardRails.stopped && <StoppedNotice />}
      {tasks.some(({ isProvisional }) => isProvisional) && <ProvisionalNotice />}
      {tasks.length === 0 ? (
        <>
          {underWay}
          <FirstSteps overview={overview} />
        </>
      ) : (
        <>
          <div class="pair">
            <Card title="How good are the predictions?">
              <p>{overview.accuracyText}</p>
              <details class="muted">
                <summary>
                  Why <code>runcast replay</code> gives another figure
                </summary>
                <p>
                  “Off by” is the total error over the total duration, on each task type's latest runs. Replay gives
                  RAE: the total error over the durations' spread about their mean, on the whole history, with all task
                  types pooled. Where runs take nearly the same time, their spread is small, and RAE is the higher by
                  far.
                </p>
              </details>
            </Card>
            <SavingsCard />
          </div>
          <dl class="tiles">
            <Tile
              label="Drifting or being killed"
              value={count(troubled)}
              note={`of ${counted(tasks.length, "task type")}`}
              tone={troubled > 0 ? "bad" : undefined}
            />
            <Tile
              label="Overdue"
              value={count(running.overdue)}
              note={`of ${counted(running.count, "running task")}`}
              tone={running.overdue > 0 ? "warning" : undefined}
            />
            <Tile
              label="Events accepted"
              value={count(events.accepted)}
              note={events.waiting > 0 ? `${count(events.waiting)} waiting` : latest(lastEventAtMs)}
            />
            <Tile
              label="Events rejected"
              value={count(events.rejected)}
              note={latest(rejects[0] && Date.parse(rejects[0].lastAt))}
            />
          </dl>
          {underWay}
          <TaskList tasks={tasks} nowMs={nowMs} route={route} />
        </>
      )}
    </>
  );
}
