import type { GuardRails, Savings, SavingsGroup } from "@runcast/contract";
import { usePolled } from "../api.ts";
import { Card, Pending, Title } from "../parts.tsx";
import { queryOf, type Route, replaceQuery } from "../route.ts";
import { RailsCard, StoppedNotice } from "./rails.tsx";
import { DecisionRecord } from "./record.tsx";
import { SAVINGS_POLL_MS, SavingsTables, Summary } from "./savings.tsx";

// The first of each is the default.
const GROUPINGS = { task: "Task type", workflow: "Workflow", run: "Workflow run", user: "User", account: "Account" };
const PERIODS = { all: "All time", "1d": "Last day", "7d": "Last 7 days", "30d": "Last 30 days" };

const SCOPE_FILTERS = { workflow: "Workflow", task: "Task", run: "Workflow run" };
const RECORD_FILTERS = { user: "User", id: "Id" };

export function DecisionsPage({ guardRails, route: { page, query } }: { guardRails: GuardRails; route: Route }) {
  const values = Object.fromEntries(query);
  const change = (changes: Record<string, string>) => replaceQuery(page, { ...values, ...changes });
  const { workflow, task, run, user, id, killed } = values;
  const [by, period] = [chosen(GROUPINGS, values.by), chosen(PERIODS, values.period)];
  const savingsQuery = queryOf({ workflow, task, run, by, days: period === "all" ? undefined : period.slice(0, -1) });
  const recordQuery = queryOf({ workflow, task, run, user, id, killed });

  const linkTo = ({ workflow, name }: SavingsGroup) =>
    by === "account" ? undefined : `#/${page}?${queryOf({ ...values, ...(workflow && { workflow }), [by]: name! })}`;
  const filters = (labels: Record<string, string>) =>
    Object.entries(labels).map(([name, label]) => (
      <label key={name} class="field">
        {label}
        <input
          type="search"
          placeholder="Its whole name"
          value={values[name] ?? ""}
          onInput={({ currentTarget }) => change({ [name]: currentTarget.value })}
        />
      </label>
    ));
  const chooser = (label: string, name: string, value: string, options: Record<string, string>) => (
    <label class="field">
      {label}
      <select value={value} onChange={({ currentTarget }) => change({ [name]: currentTarget.value })}>
        {Object.entries(options).map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );

  return (
    <>
      <Title>Decisions</Title>
      {guardRails.stopped && <StoppedNotice />}
      <RailsCard guardRails={guardRails} />
      <Card title="Narrow the savings and the record">
        <fieldset>{filters(SCOPE_FILTERS)}</fieldset>
      </Card>
      <Card
        title="Savings"
        note="Only tasks that asked for limits count. An attempt that the advice killed is charged to it."
      >
        <fieldset>
          {chooser("Group by", "by", by, GROUPINGS)}
          {chooser("Period", "period", period, PERIODS)}
        </fieldset>
        <GroupedSavings key={savingsQuery} query={savingsQuery} heading={GROUPINGS[by]} linkTo={linkTo} />
      </Card>
      <Card title="The record" note="Each pair is a time and a memory.">
        <fieldset>
          {filters(RECORD_FILTERS)}
          {chooser("Show", "killed", killed ? "true" : "", { "": "All decisions", true: "Killed by advice" })}
        </fieldset>
        <DecisionRecord key={recordQuery} query={recordQuery} />
      </Card>
    </>
  );
}

function chosen<Option extends string>(options: Record<Option, string>, value: string | undefined): Option {
  const all = Object.keys(options) as Option[];
  return all.find((option) => option === value) ?? all[0]!;
}

function GroupedSavings({ query, ...props }: { query: string } & Omit<Parameters<typeof SavingsTables>[0], "savings">) {
  const { data, error } = usePolled<Savings>(`savings?${query}`, SAVINGS_POLL_MS);
  if (!data) return <Pending error={error} />;
  return (
    <>
      <Summary savings={data} />
      <SavingsTables savings={data} {...props} />
    </>
  );
}
