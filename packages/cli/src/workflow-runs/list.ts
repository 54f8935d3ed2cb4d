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
      stateText(each),
      each.finishAt && (each.outcome || !each.failure) ? timeText(each.finishAt.p50) : "not known",
      progressText(each),
      lengthText(each),
      leftText(each),
      onTimeText(each),
    ]);
    if (rows.length === 0) return ["No workflow runs are known. Events name theirs in the field `run`."];
    const headings = ["workflow", "run", "state", "finish", "done", "so far", "left", "on time"];
    return [textTable(headings, rows, { textColumns: 4 }), "", `${underWayCount} under way`];
  });
}

function stateText(run: RunForecast): string {
  const { outcome, state, failure, endedBy } = run;
  if (!outcome) return failure ? "failing" : state;
  if (run.isGuess) return "silent";
  return endedBy === "silence" && outcome !== "unfinished" ? `${outcome} (inferred)` : outcome;
}

function leftText({ outcome, failure, seconds, atLeastSeconds }: RunForecast): string {
  if (outcome || failure) return "-";
  if (seconds !== null) return durationText(seconds);
  return atLeastSeconds === undefined ? "-" : `at least ${durationText(atLeastSeconds)}`;
}

function onTimeText({ outcome, deadlineChance }: RunForecast): string {
  if (!outcome || deadlineChance === undefined) return chanceText(deadlineChance);
  return deadlineChance ? "yes" : "no";
}
