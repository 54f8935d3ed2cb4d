import type { RunForecast } from "@runcast/contract";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { numberOf } from "../planning/arguments.ts";
import { durationText, show, timeText } from "../planning/output.ts";
import { chanceText, textTable } from "../terminal.ts";
import { lengthText, progressText } from "./wording.ts";

export interface RunsOptions extends ConnectionOptions {
  workflow?: string;
  limit?: string;
  json?: boolean;
}

export async function showRuns(options: RunsOptions): Promise<void> {
  const list = await connect(options).runs({ workflow: options.workflow, limit: numberOf("--limit", options.limit) });
  show(list, options, ({ underWayCount, underWay, recent }) => {
    const rows = [...underWay, ...recent].map((each) => [
      each.workflow,
      each.run,
      each.outcome ?? each.state,
      each.finishAt ? timeText(each.finishAt.p50) : "not known",
      progressText(each),
      lengthText(each),
      each.seconds === null || each.outcome ? "-" : durationText(each.seconds),
      onTimeText(each),
    ]);
    if (rows.length === 0) return ["No workflow runs are known. Events name theirs in the field `run`."];
    const headings = ["workflow", "run", "state", "finish", "done", "so far", "left", "on time"];
    return [textTable(headings, rows, { textColumns: 4 }), "", `${underWayCount} under way`];
  });
}

function onTimeText({ outcome, deadlineChance }: Pick<RunForecast, "outcome" | "deadlineChance">): string {
  if (!outcome || deadlineChance === undefined) return chanceText(deadlineChance);
  return deadlineChance ? "yes" : "no";
}
