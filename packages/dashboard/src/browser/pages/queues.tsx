import type { QueueList } from "@runcast/contract";
import { count, counted, duration, moment, percent } from "../../format.ts";
import { usePolled } from "../api.ts";
import { Card, Pending, Title } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";

type Queue = QueueList["queues"][number];

const PARTITION: Column<Queue> = {
  heading: "Partition",
  cell: ({ partition }) => <span class="name">{partition}</span>,
};

const PRESENT: Column<Queue>[] = [
  PARTITION,
  { heading: "Waiting", look: "number", cell: ({ waiting }) => count(waiting) },
  { heading: "Running", look: "number wide", cell: ({ running }) => count(running) },
  { heading: "Typical job", look: "wide", cell: ({ typicalJob }) => jobText(typicalJob) },
  { heading: "Starts in", look: "number", cell: ({ quantiles }) => duration(quantiles?.p50) },
  { heading: "Very likely within", look: "number", cell: ({ quantiles }) => duration(quantiles?.p95) },
];

const SCORES: Column<Queue>[] = [
  PARTITION,
  { heading: "Jobs checked", look: "number", cell: ({ score }) => count(score!.jobs) },
  { heading: "Off by a factor of", look: "number", cell: ({ score }) => score!.errorFactor.toFixed(1) },
  { heading: "Started in time", look: "number", cell: ({ score }) => percent(score!.startedByP95) },
];

function jobText({ cpus, limitSeconds }: Queue["typicalJob"]): string {
  return counted(cpus, "CPU") + (limitSeconds === undefined ? "" : ` for up to ${duration(limitSeconds)}`);
}

export function QueuesPage() {
  const { data, error } = usePolled<QueueList>("queues");
  const clusters = [...new Set(data?.queues.map(({ cluster }) => cluster))];
  return (
    <>
      <Title>Queues</Title>
      {!data && <Pending error={error} />}
      {data && clusters.length === 0 && (
        <Card title="No queue is known yet">
          <p>
            Run <code>runcast sync slurm --every 1m</code>, or send events that have a <code>submittedAt</code>.
          </p>
        </Card>
      )}
      {clusters.map((name) => (
        <ClusterCard key={name} queues={data!.queues.filter(({ cluster }) => cluster === name)} />
      ))}
    </>
  );
}

function ClusterCard({ queues }: { queues: Queue[] }) {
  const { cluster, lastHeardAt } = queues[0]!;
  const scored = queues.filter(({ score }) => score);
  return (
    <Card title={`Cluster ${cluster}`} note={`Last heard of ${moment(lastHeardAt)}`}>
      <Table columns={PRESENT} rows={queues} />
      <h3>How good have these predictions been?</h3>
      {scored.length === 0 ? (
        <p>Too few jobs have started to say. Until then, the latest waits give a rough guess.</p>
      ) : (
        <>
          <p>
            Each job was predicted at its submission, by a model that had seen only earlier jobs. A factor of 2 means
            half or double the real wait. About 95% should start within the “very likely” time.
          </p>
          <Table columns={SCORES} rows={scored} />
        </>
      )}
    </Card>
  );
}
