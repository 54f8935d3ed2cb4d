import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { textTable } from "../terminal.ts";
import { numberOf } from "./arguments.ts";
import { durationText, show } from "./output.ts";

export interface OverrunsOptions extends ConnectionOptions {
  workflow?: string;
  task?: string;
  run?: string;
  limit?: string;
  json?: boolean;
}

export async function showOverruns(options: OverrunsOptions): Promise<void> {
  const { workflow, task, run } = options;
  const answer = await connect(options).overruns({ workflow, task, run, limit: numberOf("--limit", options.limit) });
  show(answer, options, ({ running, overdue, lost, unpredicted, tasks }) => {
    const rows = tasks.map(({ run = "-", subject = "-", ...each }) => [
      each.workflow,
      run,
      each.task,
      subject,
      each.id,
      ...[each.elapsedSeconds, each.quantiles.p50, each.quantiles.p95].map(durationText),
      each.lost ? "lost" : durationText(each.lateSeconds),
    ]);
    const headings = ["workflow", "run", "task", "subject", "id", "running for", "median", "p95", "late by"];
    return [
      ...(rows.length > 0 ? [textTable(headings, rows, { textColumns: 5 }), ""] : []),
      `${overdue} overdue of ${running} running; ${unpredicted} with too little history to judge`,
      ...(lost > 0 ? [`${lost} more started long ago and never ended; \`runcast close\` takes them off the list`] : []),
    ];
  });
}
