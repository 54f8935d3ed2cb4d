import { accuracyText, healthOf, remarkOn } from "@runcast/dashboard";
import type { TaskStatus } from "@runcast/model";
import type { RejectGroup, Status } from "@runcast/store";
import { connect } from "./connection.ts";
import type { ConnectionOptions } from "./connection-option.ts";
import { paragraph, percent, printable, textTable } from "./terminal.ts";

export interface StatusOptions extends ConnectionOptions {
  workflow?: string;
  json?: boolean;
}

const SHOWN_REPORTS = 5;

export async function printStatus(options: StatusOptions): Promise<void> {
  const client = connect(options);
  const [status, all, savings, rails] = await Promise.all([
    client.get<Status>("/v1/status"),
    client.get<{ tasks: TaskStatus[] }>("/v1/tasks"),
    client.savings({ workflow: options.workflow }),
    client.admin.rails({}),
  ]);
  const tasks = all.tasks
    .filter(({ workflow }) => workflow === (options.workflow ?? workflow))
    .sort((a, b) => a.workflow.localeCompare(b.workflow) || a.task.localeCompare(b.task));
  if (options.json) return console.log(JSON.stringify({ ...status, tasks, savings: savings.total, guardRails: rails }));

  const sections = [
    ...(tasks.length > 0 ? [paragraph(accuracyText(tasks)), paragraph(savings.summary)] : []),
    rails.stopped && "All advice is switched off, until `runcast rails resume`.",
    overview(status),
    tasks.length > 0 ? taskTable(tasks) : `No task types${options.workflow ? " in that workflow" : ""} yet.`,
    reports(
      "Gaps that only a backup can fill",
      status.gaps.map(({ at, source, detail }) => [at, source, detail]),
    ),
    reports("Rejected events, by reason", status.rejectGroups.map(rejectCells)),
  ];
  console.log(sections.filter(Boolean).join("\n\n"));
}

function overview({
  events,
  lastEventAt,
  consumerLag,
  foldLag,
  training,
  rpcBacklog,
  redisMemoryBytes,
}: Status): string {
  const latest = lastEventAt ? `; the latest at ${lastEventAt}` : "";
  return `Events    ${events.accepted} accepted, ${events.duplicates} repeated, ${events.rejected} rejected${latest}
Waiting   ${consumerLag} in Kafka, ${foldLag} to learn, ${rpcBacklog} RPC calls
Training  ${training.active} running, ${training.pending} queued
Redis     ${(redisMemoryBytes / 1e6).toFixed(1)} MB`;
}

function taskTable(tasks: TaskStatus[]): string {
  const rows = tasks.map((status) => {
    const { workflow, task, model, samples, accuracy } = status;
    const health = healthOf(status);
    const remark = remarkOn(status, health);
    return [
      workflow,
      task,
      remark ? `${health}: ${remark}` : health,
      model ? `v${model.version} ${model.learner}` : "-",
      String(samples),
      percent(accuracy?.errorShare),
      percent(accuracy?.lastRunErrorShare),
    ];
  });
  const headings = ["workflow", "task", "health", "model", "runs", "off by", "same as last time"];
  return textTable(headings, rows, { textColumns: 4 });
}

function rejectCells({ count, reason, lastAt, examples: [latest] }: RejectGroup): string[] {
  const names = (["id", "task", "workflow"] as const).flatMap((field) =>
    latest?.[field] ? `${field} ${latest[field]}` : [],
  );
  const place = latest?.index === undefined ? "" : `event ${latest.index + 1} of `;
  return [`${count} ×`, reason, `(latest: ${[...names, `from ${place}${latest?.source} at ${lastAt}`].join(", ")})`];
}

function reports(title: string, rows: string[][]): string {
  const lines = rows.slice(0, SHOWN_REPORTS).map((cells) => `  ${printable(cells.join("  "))}`);
  return lines.length > 0 ? `${title}:\n${lines.join("\n")}` : "";
}
