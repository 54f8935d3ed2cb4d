import type { Decision, DecisionList, DecisionsRequest } from "@runcast/contract";
import { endingText, limitsText, limitText } from "@runcast/decisions";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { show, timeText } from "../planning/output.ts";
import { paragraph, printable, textTable } from "../terminal.ts";
import { namerFor } from "../wording.ts";

export type RecordOptions = ConnectionOptions & Omit<DecisionsRequest, "id"> & { json?: boolean };

export async function printDecisions(id: string | undefined, options: RecordOptions): Promise<void> {
  const { data, json, ...filter } = options;
  const list = await connect({ data }).admin.decisions({ id, ...filter });
  if (id !== undefined && list.decisions.length === 0)
    throw new Error(`there is no decision about ${JSON.stringify(id)}: it did not ask for limits, or it is too old`);
  show(list, { json }, id === undefined ? listLines : ({ decisions }) => [decisions.map(inFull).join("\n\n")]);
}

function listLines({ decisions, hasMore }: DecisionList): string[] {
  if (decisions.length === 0) return ["No decision matches. Only tasks that ask for limits have one."];
  const nameOf = namerFor(decisions);
  const rows = decisions.map((decision) => {
    const { id, ownLimits, advice, used, killedByAdvice } = decision;
    const ending = `${endingText(decision)}${killedByAdvice ? " *" : ""}`;
    return [id, nameOf(decision), advice.mode, ending, ...[ownLimits, advice, used].map(limitsText)];
  });
  return [
    textTable(["id", "task", "mode", "state", "own limits", "advised", "used"], rows, { textColumns: 4 }),
    "",
    ...(decisions.some((each) => each.killedByAdvice)
      ? ["* The advice killed it, or in log-only mode would have."]
      : []),
    `${hasMore ? "These are the newest; --count lists more. " : ""}\`runcast decisions ID\` says why.`,
  ];
}

function inFull(decision: Decision): string {
  const { id, workflow, task, run, subject, user, account, ownLimits, advice, limits, used, resizes = [] } = decision;
  const names = Object.entries({ task, workflow, run, subject, user, account }).filter(([, name]) => name);
  const amounts = {
    "own limits": ownLimits,
    advised: advice,
    [decision.status === "queued" ? "asks for" : "ran under"]: limits,
    used,
  };
  const rows = Object.entries(amounts).map(([label, { seconds, memoryBytes }]) => [
    label,
    limitText("seconds", seconds),
    limitText("memoryBytes", memoryBytes),
  ]);
  const blame =
    advice.mode === "on" ? ", under a limit that the advice had lowered" : "; the advice would have killed it";
  const when = (atMs: number) => timeText(new Date(atMs).toISOString());
  return [
    printable(`${id}: ${names.map((pair) => pair.join(" ")).join(", ")}`),
    textTable(["", "time", "memory"], rows, { textColumns: 1 }),
    `State: ${endingText(decision)}${decision.killedByAdvice ? blame : ""} (${when(decision.atMs)})`,
    paragraph(`Advice (${advice.mode}): ${advice.reason ?? "its events give no reason."}`),
    ...resizes.map(({ atMs, advice }) => {
      const verb = advice.mode === "on" ? "Resized" : "Would have been resized";
      return paragraph(`${verb} to ${limitsText(advice)} (${when(atMs)}). ${advice.reason ?? ""}`);
    }),
  ].join("\n");
}
