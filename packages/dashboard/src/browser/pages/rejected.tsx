import { ABSENT, age, counted, moment } from "../../format.ts";
import type { Gap, Overview, RejectedEvent, RejectReason } from "../../views.ts";
import { Card, Title } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";

type Origin = Pick<RejectedEvent, "source" | "index" | "at">;

const SOURCE_AND_TIME: Column<Origin>[] = [
  {
    heading: "Came from",
    cell: (origin) => (
      <>
        <code class="name">{origin.source}</code> <span class="muted aside">{positionOf(origin)}</span>
      </>
    ),
  },
  { heading: "When", look: "number wide", cell: ({ at }) => moment(at) },
];

/** A Kafka message's source is TOPIC/PARTITION@OFFSET. */
function positionOf({ source, index }: Origin): string | undefined {
  if (index !== undefined) return `event ${index + 1} of its request`;
  const [, partition, offset] = /\/(\d+)@(\d+)$/.exec(source) ?? [];
  return offset && `partition ${partition}, offset ${offset}`;
}

const GAP_COLUMNS: Column<Gap>[] = [
  { heading: "What is missing", cell: ({ detail }) => <span class="name">{detail}</span> },
  ...SOURCE_AND_TIME,
];

const columnsOf = (group: RejectReason): Column<RejectedEvent>[] => [
  {
    heading: "Event",
    cell: ({ id, reason }) => (
      <>
        {id === undefined ? <span class="muted">no id</span> : <code class="name">{id}</code>}
        {reason !== group.reason && <span class="name muted aside">{reason}</span>}
      </>
    ),
  },
  {
    heading: "Task and workflow",
    cell: ({ workflow, task }) => (
      <>
        <span class="name">{task ?? ABSENT}</span> <span class="name muted">{workflow}</span>
      </>
    ),
  },
  ...SOURCE_AND_TIME,
];

export function RejectedPage({ overview: { events, rejects, gaps, nowMs } }: { overview: Overview }) {
  return (
    <>
      <Title>Rejected events</Title>
      {gaps.length > 0 && (
        <Card
          title="Lost events"
          note="Neither Redis nor their source still has them. Only a backup can bring them back."
        >
          <Table columns={GAP_COLUMNS} rows={gaps} />
        </Card>
      )}
      {rejects.length === 0 ? (
        <Card
          title="Nothing has been rejected"
          note="An event that is not valid would be listed here, with the reason."
        />
      ) : (
        <p class="muted">
          {counted(events.rejected, "event")} in all, by reason. Only an event's names are kept here, since the rest can
          hold secrets.
        </p>
      )}
      {rejects.map((group) => (
        <Card
          key={group.reason}
          title={group.reason}
          note={`${counted(group.count, "time")}, the latest ${age(Date.parse(group.lastAt), nowMs)}.${group.examples.length < group.count ? " These are the latest of each workflow." : ""}`}
        >
          <Table columns={columnsOf(group)} rows={group.examples} />
        </Card>
      ))}
    </>
  );
}
