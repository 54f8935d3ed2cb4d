import { ABSENT, age, counted, moment } from "../../format.ts";
import type { Gap, Overview, RejectedEvent, RejectReason } from "../../views.ts";
import { Card, Title } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";

const SOURCE_AND_TIME: Column<{ source: string; at: string }>[] = [
  { heading: "Came from", cell: ({ source }) => <code class="name">{source}</code> },
  { heading: "When", look: "number wide", cell: ({ at }) => moment(at) },
];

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
