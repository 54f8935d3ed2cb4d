import type { Decision, DecisionList } from "@runcast/contract";
import { endingText, limitsText } from "@runcast/decisions/wording";
import { moment } from "../../format.ts";
import { usePolled } from "../api.ts";
import { Badge, Pending } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";
import { MODES } from "./rails.tsx";

const COLUMNS: Column<Decision>[] = [
  { heading: "Task", cell: (decision) => <Attempt decision={decision} /> },
  { heading: "Mode", cell: ({ advice }) => <Badge look={MODES[advice.mode]} /> },
  { heading: "Own limits", look: "number wide", cell: ({ ownLimits }) => limitsText(ownLimits) },
  { heading: "Advised", look: "number wide", cell: ({ advice }) => limitsText(advice) },
  {
    heading: "Ran under",
    look: "number wide",
    cell: ({ limits, status }) => (status === "queued" ? "not yet" : limitsText(limits)),
  },
  { heading: "Used", look: "number wide", cell: ({ used }) => limitsText(used) },
  { heading: "State", cell: (decision) => <State decision={decision} /> },
];

export function DecisionRecord({ query }: { query: string }) {
  const { data, error } = usePolled<DecisionList>(`decisions?${query}`);
  if (!data) return <Pending error={error} />;
  const { decisions, hasMore } = data;
  if (decisions.length === 0) return <p class="muted">No decision matches. Only tasks that ask for limits have one.</p>;
  return (
    <>
      <Table columns={COLUMNS} rows={decisions} keyOf={({ workflow, id }) => JSON.stringify([workflow, id])} />
      {hasMore && <p class="muted">These are the newest {decisions.length}. The filters find older ones.</p>}
    </>
  );
}

function Attempt({ decision: { id, workflow, task, run, user, advice, resizes = [] } }: { decision: Decision }) {
  return (
    <>
      <span class="name">{task}</span>{" "}
      <span class="name muted">{[workflow, run, user].filter(Boolean).join(" · ")}</span>
      <code class="name muted aside">{id}</code>
      <details class="aside">
        <summary>Why{resizes.length > 0 && ", and its resizes"}</summary>
        <p class="name">{advice.reason ?? "Its events give no reason."}</p>
        {resizes.map((resize) => (
          <p key={resize.atMs} class="name">
            {resize.advice.mode === "on" ? "Resized" : "Would have been resized"} to {limitsText(resize.advice)} on{" "}
            {moment(resize.atMs)}. {resize.advice.reason}
          </p>
        ))}
      </details>
    </>
  );
}

function State({ decision }: { decision: Decision }) {
  const label = decision.advice.mode === "on" ? "Killed by advice" : "Advice would have killed it";
  return (
    <>
      {endingText(decision)} {decision.killedByAdvice && <Badge look={{ label, tone: "bad" }} />}
      <span class="muted aside">{moment(decision.atMs)}</span>
    </>
  );
}
