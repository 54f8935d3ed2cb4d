import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { textTable } from "../terminal.ts";
import { numberOf } from "./arguments.ts";
import { durationText, show } from "./output.ts";

export interface OverrunsOptions extends ConnectionOptions {
  workflow?: string;
  task?: string;
  limit?: string;
  json?: boolean;
}

export async function showOverruns(options: OverrunsOptions): Promise<void> {
  const request = { workflow: options.workflow, task: options.task, limit: numberOf("--limit", options.limit) };
  show(await connect(options).overruns(request), options, ({ running, overdue, unpredicted, tasks }) => {
    const rows = tasks.map(({ workflow, task, id, elapsedSeconds, quantiles }) => [
      workflow,
      task,
      id,
      ...[elapsedSeconds, quantiles.p50, quantiles.p95].map(durationText),
    ]);
    const table = textTable(["workflow", "task", "id", "running for", "median", "p95"], rows, { textColumns: 3 });
    const summary = `${overdue} overdue of ${running} running; ${unpredicted} with too little history to judge`;
    return rows.length > 0 ? [table, "", summary] : [summary];
  });
}
