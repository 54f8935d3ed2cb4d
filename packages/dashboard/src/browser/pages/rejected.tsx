import type { Overview, Report } from "../../views.ts";
import { count, moment } from "../format.ts";
import { Card, Title } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";

const COLUMNS: Column<Report>[] = [
  { heading: "Reason", cell: ({ text }) => <span class="name">{text}</span> },
  { heading: "Source", cell: ({ source }) => <code class="name">{source}</code> },
  { heading: "When", look: "number wide", cell: ({ at }) => moment(at) },
];

export function RejectedPage({ overview: { events, rejects, gaps } }: { overview: Overview }) {
  return (
    <>
      <Title>Rejected events</Title>
      {gaps.length > 0 && (
        <Card
          title="Lost events"
          note="Neither Redis nor their source still has them. Only a backup can bring them back."
        >
          <Table columns={COLUMNS} rows={gaps} />
        </Card>
      )}
      {rejects.length > 0 ? (
        <Card
          title={`The latest ${rejects.length} of ${count(events.rejected)}`}
          note="Only the reason is kept here, since a message can hold secrets."
        >
          <Table columns={COLUMNS} rows={rejects} />
        </Card>
      ) : (
        <Card
          title="Nothing has been rejected"
          note="An event that is not valid would be listed here, with the reason."
        />
      )}
    </>
  );
}
