import type { Overview } from "../../views.ts";
import { age, count, counted } from "../format.ts";
import { Card, Problem, Tile, Title } from "../parts.tsx";
import { type Selecting, TaskList } from "./task-list.tsx";

export function HomePage({ overview, ...selecting }: { overview: Overview } & Selecting) {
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
        <FirstSteps rejected={events.rejected} />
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
              note={latest(rejects[0] && Date.parse(rejects[0].at))}
            />
          </dl>
          <TaskList tasks={tasks} nowMs={nowMs} {...selecting} />
        </>
      )}
    </>
  );
}

function FirstSteps({ rejected }: { rejected: number }) {
  return (
    <Card title="No runs yet" note="A task type appears here with its first event, and gets a model after five runs.">
      {rejected > 0 && (
        <p class="notice overdue">
          Events have arrived, but all were rejected. <a href="#/rejected">See why</a>.
        </p>
      )}
      <dl class="steps">
        <dt>Import the history of Nextflow, Snakemake, Slurm or a table</dt>
        <dd>
          <pre>runcast import trace.txt</pre>
        </dd>
        <dt>Or measure a command</dt>
        <dd>
          <pre>runcast run --task compress -- gzip -k data.csv</pre>
        </dd>
        <dt>
          Or send an event to the collector, whose address under <code>runcast up</code> is this one
        </dt>
        <dd>
          <pre>{`curl ${location.origin}${location.pathname}v1/events -H "Authorization: Bearer $TOKEN" \\
  -d '{"id": "1", "task": "compress", "durationSeconds": 12.5}'`}</pre>
        </dd>
      </dl>
    </Card>
  );
}
