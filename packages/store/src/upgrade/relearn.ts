import { type TaskKey, type TaskType, taskKey, taskTypeOf } from "@runcast/contract";
import { groupBy, isOneOffKey, MIN_TRAINING_RUNS, type ModelSettings, type Notice, Relearning } from "@runcast/model";
import { writeDraft } from "../checkpoint.ts";
import { parseRun } from "../history-members.ts";
import { positionAfter } from "../journal.ts";
import { STORE_FORMAT } from "../keys.ts";
import { storedRunsOf } from "../retained.ts";
import { type ScriptArgument, script } from "../script.ts";
import type { Shard, Store } from "../store.ts";
import { encodeRequest } from "../training.ts";
import { HistoryDraft } from "./history-draft.ts";
import type { OldShard } from "./old-shard.ts";
import { type OldRunLog, OldWorkflow } from "./old-state.ts";
import { withoutMisreadMemory } from "./slurm-memory.ts";

const NOTICES_PER_BATCH = 250;

const retireModels = script("upgrade/retire-models");
const install = script<0 | 1>("upgrade/install-shard");

/**
 * Learns a shard's retained runs again, since their frozen context means nothing to today's model. The new histories and
 * the new checkpoint are drafts until one script puts them in the place of the old.
 */
export async function relearnShard(store: Store, shard: Shard, old: OldShard, settings: ModelSettings): Promise<void> {
  const { redis, keys } = shard;
  const stored = [...(await redis.smembers(keys.taskTypes)), ...(await redis.smembers(keys.pools))].sort() as TaskKey[];
  // The models go first, since they take more memory than the drafts will.
  for (const task of stored) await retireModels(shard, { task, models: keys.models(task) });

  const relearning = new Relearning(settings);
  const histories = new HistoryDraft(shard, stored);
  const byWorkflow = groupBy(stored, (key) => taskTypeOf(key).workflow);
  for (const workflow of new Set([...byWorkflow.keys(), ...old.workflows.keys()])) {
    const known = old.workflows.get(workflow) ?? new OldWorkflow();
    await relearnRuns(store, byWorkflow.get(workflow) ?? [], known, relearning, histories);
    // In this order, since a closing ends the tasks that are running, and a deadline needs its workflow run.
    for (const closing of known.closings.values()) relearning.knowledge.apply(closing);
    for (const start of known.starts.values())
      relearning.resume({ ...start, event: withoutMisreadMemory(start.event) });
    for (const deadline of known.deadlines) relearning.knowledge.apply(deadline);
    relearning.restoreFacts(workflow, known.facts);
  }

  const { knowledge } = relearning;
  const args: ScriptArgument[] = [];
  for (const [source, position] of Object.entries(old.positions)) args.push("position", source, position);
  const notices = old.notices.flatMap(upgradedNotice).map((notice) => JSON.stringify(notice));
  for (let from = 0; from < notices.length; from += NOTICES_PER_BATCH) {
    const batch = notices.slice(from, from + NOTICES_PER_BATCH);
    args.push("notices", batch.join("\n"), batch.length);
  }
  for (const type of knowledge.tasks().filter(({ samples }) => samples >= MIN_TRAINING_RUNS)) {
    const training = knowledge.manualTraining(taskKey(type), Date.now());
    args.push("train", training.key, training.reason, encodeRequest(training));
  }
  const named = {
    newFormat: STORE_FORMAT,
    // Later commits give their runs higher arrival numbers than any in the drafts.
    position: positionAfter(`${Math.max(old.lastCommit, histories.runs)}-0`),
    ...(await histories.finish()),
    ...(await writeDraft(shard, knowledge.snapshot())),
  };
  if (!(await install(shard, named, { keys: histories.keys, args }))) {
    throw new Error("Redis lost part of the upgrade while it was being written; start again");
  }
}

/** The runs of one workflow's task types, in order of event time. */
async function relearnRuns(
  store: Store,
  keys: TaskKey[],
  known: OldWorkflow,
  relearning: Relearning,
  histories: HistoryDraft,
): Promise<void> {
  const toCome = new Map<TaskKey, number>();
  for (const key of keys) {
    const { redis, keys: names } = store.shardOfTask(key);
    toCome.set(key, Number(await redis.hget(names.runCounts, names.succeeded(key))));
  }
  for await (const { key, ...stored } of storedRunsOf(store, keys)) {
    const { event, finishedAtMs } = parseRun(stored);
    const run = { event: withoutMisreadMemory(event), finishedAtMs };
    if (isOneOffKey(key)) {
      await histories.add(relearning.learnOneOff(run));
      continue;
    }
    const earlierSamples = (known.samples.get(event.task) ?? 0) - toCome.get(key)!;
    if (event.status === "succeeded") {
      toCome.set(key, toCome.get(key)! - 1);
      // One earlier run can be among the one-off names. Any more have been let go.
      const hasLetGo = earlierSamples > 1 && !histories.has(key, "succeeded");
      const letGo = hasLetGo ? known.runLogs.flatMap((log) => endedBefore(finishedAtMs, event, log)) : [];
      for (const attempt of letGo) relearning.recall(attempt);
    }
    await histories.add(relearning.learn(run, earlierSamples));
  }
}

/** A workflow run's log can reach further back than the history of one of its task types. */
function endedBefore(oldestMs: number, { workflow, task }: TaskType, { facts, types, ended }: OldRunLog) {
  return ended.startMs.flatMap((startMs, row) => {
    const finishedAtMs = startMs + ended.spanMs[row]!;
    if (finishedAtMs >= oldestMs || ended.hasFailed[row] || types[ended.type[row]!]!.task !== task) return [];
    const [startedAt, finishedAt] = [startMs, finishedAtMs].map((ms) => new Date(ms).toISOString());
    const names = { id: `${row}`, workflow, task, run: facts.name, subject: ended.subject[row] ?? undefined };
    return { event: { ...names, status: "succeeded" as const, startedAt, finishedAt }, finishedAtMs };
  });
}

function upgradedNotice(notice: Notice): Notice[] {
  if (notice.kind === "published") return [];
  return [notice.kind === "event" ? { ...notice, event: withoutMisreadMemory(notice.event) } : notice];
}
