import { setTimeout } from "node:timers/promises";
import type { RuncastClient } from "@runcast/client";
import type { ModelRecord, TaskType } from "@runcast/contract";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { percent, printable, textTable } from "../terminal.ts";

export interface TaskOptions extends ConnectionOptions {
  workflow: string;
}

const POLL_MS = 250;
const HOLD = "It is held: nothing is trained for this task type until `runcast retrain`.";

function readRecord(client: RuncastClient, { workflow, task }: TaskType): Promise<ModelRecord> {
  return client.get(`/v1/models?${new URLSearchParams({ workflow, task }).toString()}`);
}

function servingLine({ kept, serving }: ModelRecord): string {
  const model = kept.find(({ version }) => version === serving);
  return model
    ? `Serving v${model.version} (${model.learner}, fitted to ${model.trainedOnRuns} runs).`
    : "No model yet.";
}

export async function printModels(task: string, { workflow, ...options }: TaskOptions): Promise<void> {
  const record = await readRecord(connect(options), { workflow, task });
  const { kept, held, training, lastTraining: last } = record;
  const rows = kept.map(({ version, learner, trainedOnRuns, validationRae }) => [
    `v${version}`,
    learner,
    String(trainedOnRuns),
    percent(validationRae),
  ]);
  const lines = [
    rows.length > 0 && `${textTable(["version", "learner", "runs", "held-out RAE"], rows, { textColumns: 2 })}\n`,
    servingLine(record),
    held && HOLD,
    last && `Last training, ${new Date(last.atMs).toISOString()}, ${last.outcome}: ${printable(last.detail)}`,
    training && "Training is due or under way.",
  ];
  console.log(lines.filter(Boolean).join("\n"));
}

export async function retrain(task: string, { workflow, wait, ...options }: TaskOptions & { wait: boolean }) {
  const client = connect(options);
  let record = await client.admin.retrain({ workflow, task });
  if (!wait) return console.log("Training is queued.");

  console.error("Waiting for a trainer. Ctrl-C leaves the training queued.");
  const earlierMs = record.lastTraining?.atMs;
  // A busy task type may have more training due at any moment. One for growth began before this request.
  const isAnswered = ({ lastTraining: last }: ModelRecord) => last?.atMs !== earlierMs && last?.reason !== "growth";
  while (record.training && !isAnswered(record)) {
    await setTimeout(POLL_MS);
    record = await readRecord(client, { workflow, task });
  }
  const last = record.lastTraining;
  if (!last || last.atMs === earlierMs) throw new Error("the training was called off by a rollback");
  if (last.outcome === "failed") throw new Error(`training failed: ${printable(last.detail)}`);
  console.log(`Trained: ${printable(last.detail)}.\n${servingLine(record)}`);
}

export async function rollback(task: string, { workflow, to, ...options }: TaskOptions & { to?: number }) {
  const record = await connect(options).admin.rollback({ workflow, task, version: to });
  console.log(`${servingLine(record)}\n${HOLD}`);
}
