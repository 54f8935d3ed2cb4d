import type { Overview } from "../../views.ts";
import { age, count, counted } from "../format.ts";
import { Problem, Tile, Title } from "../parts.tsx";
import type { Route } from "../route.ts";
import { FirstSteps } from "./first-steps.tsx";
import { TaskList } from "./task-list.tsx";

export function HomePage({ overview, route }: { overview: Overview; route: Route }) {
  const { tasks, events, running, rejects, gaps, lastEventAtMs, nowMs } = overview;
  const drifting = tasks.filter(({ health }) => health === "drifting").length;
  const latest = (atMs: number | undefined) => (atMs === undefined ? "none so far" : `last one ${age(atMs, nowMs)}`);
  return (
    <>
      <Title>Task types</Title>
      {gaps.length > 0 && (
        <Problem>
          Some events were lost. <a href="#/rejected">See which</a>.
        </Problem>
      )}
      {tasks.length === 0 ? (
        <FirstSteps overview={overview} />
      ) : (
        <>
          <dl class="tiles">
            <Tile
              label="Drifting"
              value={count(drifting)}
              note={`of ${counted(tasks.length, "task type")}`}
              tone={drifting > 0 ? "drifting" : undefined}
            />
            <Tile
              label="Overdue"
              value={count(running.overdue)}
              note={`of ${counted(running.count, "running task")}`}
              tone={running.overdue > 0 ? "overdue" : undefined}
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
          <TaskList tasks={tasks} nowMs={nowMs} route={route} />
        </>
      )}
    </>
  );
}
