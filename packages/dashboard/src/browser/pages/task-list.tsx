import { useEffect, useRef } from "preact/hooks";
import { ABSENT, age, count, percent } from "../../format.ts";
import { HEALTHS, type Health } from "../../health.ts";
import type { TaskRow } from "../../views.ts";
import { Pager } from "../pager.tsx";
import { Badge, HEALTH, TaskLink } from "../parts.tsx";
import { type Route, replaceQuery, taskQuery } from "../route.ts";
import { type Column, Table } from "../table.tsx";

const PAGE_ROWS = 50;

type Order = (a: TaskRow, b: TaskRow) => number;
const highest =
  (value: (row: TaskRow) => number | undefined): Order =>
  (a, b) =>
    (value(b) ?? -1) - (value(a) ?? -1);
const { compare } = new Intl.Collator(undefined, { numeric: true });
const byName: Order = (a, b) => compare(a.workflow, b.workflow) || compare(a.task, b.task);

const ORDERS = {
  Health: (a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health),
  Error: highest(({ accuracy }) => accuracy?.errorShare),
  Runs: highest(({ samples }) => samples),
  "Last run": highest(({ lastFinishedAtMs }) => lastFinishedAtMs),
  Name: byName,
} satisfies Record<string, Order>;

interface Selection {
  search: string;
  health?: Health;
  order: keyof typeof ORDERS;
  page: number;
}

const ORDER_NAMES = Object.keys(ORDERS) as Selection["order"][];

function selectionOf({ query }: Route): Selection {
  return {
    search: query.get("search") ?? "",
    health: HEALTHS.find((health) => health === query.get("health")),
    order: ORDER_NAMES.find((order) => order === query.get("sort")) ?? ORDER_NAMES[0]!,
    page: Math.max(0, Number.parseInt(query.get("page") ?? "", 10) - 1 || 0),
  };
}

function select({ search, health, order, page }: Selection): void {
  const sort = order === ORDER_NAMES[0] ? "" : order;
  replaceQuery("", { search, health: health ?? "", sort, page: page > 0 ? String(page + 1) : "" });
}

const columnsAt = (nowMs: number): Column<TaskRow>[] => [
  { heading: "Task", cell: (row) => <TaskLink type={row} /> },
  {
    heading: "Health",
    cell: ({ health, remark }) => (
      <>
        <Badge look={HEALTH[health]} /> <span class="muted aside">{remark}</span>
      </>
    ),
  },
  {
    heading: "Off by",
    look: "number",
    cell: ({ accuracy, isProvisional }) => (
      <>
        {percent(accuracy?.errorShare)} {isProvisional && <span class="muted aside">provisional</span>}
      </>
    ),
  },
  { heading: "“Same as last time”", look: "number wide", cell: ({ accuracy }) => percent(accuracy?.lastRunErrorShare) },
  { heading: "Model", look: "wide", cell: ({ model }) => (model ? `v${model.version} ${model.learner}` : ABSENT) },
  { heading: "Runs", look: "number wide", cell: ({ samples }) => count(samples) },
  { heading: "Running", look: "number wide", cell: ({ running }) => (running > 0 ? count(running) : ABSENT) },
  { heading: "Last run", look: "number wide", cell: ({ lastFinishedAtMs }) => age(lastFinishedAtMs, nowMs) },
];

export function TaskList({ tasks, nowMs, route }: { tasks: TaskRow[]; nowMs: number; route: Route }) {
  const selection = selectionOf(route);
  const change = (changes: Partial<Selection>) => select({ ...selection, page: 0, ...changes });
  const words = selection.search.toLowerCase().split(/\s+/);
  const found = tasks.filter(({ workflow, task }) => {
    const text = `${workflow} ${task}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const ofHealth = (health?: Health) => found.filter((row) => row.health === (health ?? row.health));
  const rows = ofHealth(selection.health).sort((a, b) => ORDERS[selection.order](a, b) || byName(a, b));
  const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const page = Math.min(selection.page, lastPage);
  const shown = rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
  const filters = HEALTHS.filter((health) => health === selection.health || ofHealth(health).length > 0);

  return (
    <section class="card" aria-label="List of task types">
      <div class="toolbar">
        <SearchBox text={selection.search} onChange={(search) => change({ search })} />
        <div class="filters" role="group" aria-label="Health">
          {[undefined, ...filters].map((health) => (
            <button
              key={health ?? "all"}
              type="button"
              aria-pressed={health === selection.health}
              onClick={() => change({ health })}
            >
              {health ? HEALTH[health].label : "All"} <span class="muted">{count(ofHealth(health).length)}</span>
            </button>
          ))}
        </div>
        <label class="muted">
          Sort by{" "}
          <select
            value={selection.order}
            onChange={({ currentTarget }) => change({ order: currentTarget.value as Selection["order"] })}
          >
            {ORDER_NAMES.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      </div>
      {rows.length === 0 ? (
        <p class="muted" role="status">
          No task type matches.
        </p>
      ) : (
        <>
          <Table columns={columnsAt(nowMs)} rows={shown} keyOf={taskQuery} />
          <Pager page={page} pageRows={PAGE_ROWS} total={rows.length} onChange={(page) => change({ page })} />
        </>
      )}
    </section>
  );
}

function SearchBox({ text, onChange }: { text: string; onChange: (text: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      if (event.key !== "/" || event.target === input.current) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search task types"
      aria-keyshortcuts="/"
      placeholder="Search (press /)"
      value={text}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}
