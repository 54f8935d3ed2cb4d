import type { Outcome, Savings, SavingsGroup, TaskType } from "@runcast/contract";
import { changeText, gibHoursText, hoursText, savingsByMode } from "@runcast/decisions/wording";
import { ABSENT, count, moment } from "../../format.ts";
import { usePolled } from "../api.ts";
import { Card, Pending } from "../parts.tsx";
import { queryOf } from "../route.ts";
import { type Column, Table } from "../table.tsx";

/** Summing reads every hour of the period, and the sums change slowly. */
export const SAVINGS_POLL_MS = 30_000;
const SHOWN_GROUPS = 20;

/** The summary alone, of everything or of one task type. */
export function SavingsCard({ type }: { type?: TaskType }) {
  const query = queryOf({ ...type });
  const { data, error } = usePolled<Savings>(`savings?${query}`, SAVINGS_POLL_MS);
  return (
    <Card title="What do the limits save?">
      {data ? <Summary savings={data} /> : <Pending error={error} />}
      {data && data.total.attempts > 0 && (
        <p>
          <a href={`#/decisions?${query}`}>See the decisions</a>
        </p>
      )}
    </Card>
  );
}

export function Summary({ savings: { total, keptSince } }: { savings: Savings }) {
  return (
    <>
      {savingsByMode(total).map((text) => (
        <p key={text}>{text}</p>
      ))}
      {total.attempts === 0 && (
        <p class="muted">
          <code>runcast replay FILE</code> estimates from a history what advice would save.
        </p>
      )}
      {keptSince && <p class="notice warning">Sums from before {moment(keptSince)} are no longer all kept.</p>}
    </>
  );
}

interface TablesProps {
  savings: Savings;
  heading: string;
  /** The address of a group's decisions, where they can be listed. */
  linkTo: (group: SavingsGroup) => string | undefined;
}

export function SavingsTables({ savings: { groups }, heading, linkTo }: TablesProps) {
  const name: Column<SavingsGroup> = {
    heading,
    cell: (group) => (
      <>
        {group.name === null ? (
          <span class="muted">not stated</span>
        ) : (
          <a class="name" href={linkTo(group)}>
            {group.name}
          </a>
        )}{" "}
        <span class="name muted">{group.workflow}</span>
      </>
    ),
  };
  const tables: [title: string, columns: Column<SavingsGroup>[], rows: SavingsGroup[]][] = [
    ["Made", columnsOf("made"), groups.filter(({ made }) => made.attempts > 0)],
    [
      "Would have been made (log-only)",
      columnsOf("wouldHave"),
      groups.filter(({ wouldHave }) => wouldHave.attempts > 0),
    ],
    [
      "Idle cores, which advice does not change",
      IDLE_COLUMNS,
      groups.filter((group) => group.idleCoreSeconds > 0).sort((a, b) => b.idleCoreSeconds - a.idleCoreSeconds),
    ],
  ];
  return (
    <>
      {tables
        .filter(([, , rows]) => rows.length > 0)
        .map(([title, columns, rows]) => (
          <section key={title} aria-label={title}>
            <h3>
              {title}
              {rows.length > SHOWN_GROUPS && <span class="muted">the largest {SHOWN_GROUPS}</span>}
            </h3>
            <Table columns={[name, ...columns]} rows={rows.slice(0, SHOWN_GROUPS)} />
          </section>
        ))}
    </>
  );
}

const OUTCOME_CELLS: Record<string, (outcome: Outcome) => string | undefined> = {
  Attempts: ({ attempts }) => count(attempts),
  "Own GiB-hours": ({ ownByteSeconds }) => gibHoursText(ownByteSeconds),
  "Advised GiB-hours": ({ advisedByteSeconds }) => gibHoursText(advisedByteSeconds),
  Memory: ({ ownByteSeconds, advisedByteSeconds }) => changeText(ownByteSeconds, advisedByteSeconds),
  Time: ({ ownSeconds, advisedSeconds }) => changeText(ownSeconds, advisedSeconds),
  Kills: ({ kills }) => count(kills),
  "Lost core-hours": ({ lostCoreSeconds }) => hoursText(lostCoreSeconds),
};

function columnsOf(kind: "made" | "wouldHave"): Column<SavingsGroup>[] {
  return Object.entries(OUTCOME_CELLS).map(([heading, textOf]) => {
    return { heading, look: "number wide", cell: (group) => textOf(group[kind]) ?? ABSENT };
  });
}

const IDLE_COLUMNS: Column<SavingsGroup>[] = [
  { heading: "Core-hours", look: "number", cell: ({ coreSeconds }) => hoursText(coreSeconds) },
  { heading: "Idle", look: "number", cell: ({ idleCoreSeconds }) => hoursText(idleCoreSeconds) },
];
