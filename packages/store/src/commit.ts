import type { TaskEvent, TaskKey } from "@runcast/contract";
import { type Digest, type FinishedDigest, isOneOffKey, type ModelSummary, type TrainingRequest } from "@runcast/model";
import { decisionEffects } from "./decisions/write.ts";
import { type HistoryKind, kindOf, MAX_RUNS } from "./history.ts";
import { looseMember } from "./history-members.ts";
import type { InboxBatch } from "./inbox.ts";
import { compressEntries, type JournalPosition, sequenceOf } from "./journal.ts";
import { KEPT_MODEL_VERSIONS } from "./model-versions.ts";
import { type Rest, type ScriptArgument, script } from "./script.ts";
import { setAsideEffect } from "./set-aside.ts";
import type { Shard } from "./store.ts";
import { encodeRequest } from "./training.ts";

export interface Commit {
  after: JournalPosition;
  position: JournalPosition;
  batches: InboxBatch[];
  /** How many notices the batches hold. */
  notices: number;
  entries: Digest[];
  /** Events that could not be learned, and so have no entry. */
  setAside?: TaskEvent[];
  /** The serving models that the entries changed. */
  summaries: Map<TaskKey, ModelSummary | undefined>;
}

/** A run's arrival number is made of its commit's number and its place in the commit. */
const MAX_ENTRIES = 1_000;
const MIN_JOURNAL_BYTES = 512 * 1024;

const commitScript = script<[journalBytes: number, checkpointBytes: number] | null>("commit");

/**
 * In one atomic step: takes the batches off the inbox, journals their entries, and stores the runs and the training
 * that is due. Undefined, with nothing written, if the journal or the inbox is no longer as the fold saw it.
 * It is sent once the `previous` commit has been answered.
 */
export async function commitFold(
  shard: Shard,
  commit: Commit,
  previous?: Promise<unknown>,
): Promise<{ isCheckpointDue: boolean } | undefined> {
  const { after, position, batches, notices, entries } = commit;
  const effects = new Effects(shard);
  const texts = entries.map((entry, at) => effects.add(entry, sequenceOf(position) * MAX_ENTRIES + at));
  const json = `[${texts.join()}]`;
  // The entries are the fold's own objects, so all is serialised before it goes on.
  const rest = effects.encode(commit);
  const [compressed] = await Promise.all([compressEntries(json), previous]);
  const sizes = await commitScript(
    shard,
    {
      after,
      position,
      firstBatch: batches[0]!.id,
      lastBatch: batches.at(-1)!.id,
      notices,
      bytes: batches.reduce((sum, { lines }) => sum + lines.length, 0),
      entries: compressed,
      growth: json.length,
    },
    rest,
  );
  if (!sizes) return undefined;
  // Waiting for the journal to grow by twice the last checkpoint's size keeps the cost per event constant.
  const [journalBytes, checkpointBytes] = sizes;
  return { isCheckpointDue: journalBytes > Math.max(MIN_JOURNAL_BYTES, 2 * checkpointBytes) };
}

/** What a commit changes of one task type. */
interface TaskEffects {
  /** It was forgotten, and the rest came after that. */
  isForgotten?: boolean;
  /** A time and a member for each run. */
  runs: Record<HistoryKind, ScriptArgument[]>;
  trainings: TrainingRequest[];
  publishedVersions: number[];
}

/** Gathers what entries change besides the journal, so that the script does each thing once per task type. */
class Effects {
  readonly #shard: Shard;
  readonly #byTask = new Map<TaskKey, TaskEffects>();

  constructor(shard: Shard) {
    this.#shard = shard;
  }

  /** Gives the entry as the journal keeps it. */
  add(entry: Digest, arrival: number): string {
    if (entry.kind === "finished") return this.#addFinished(entry, arrival);
    if (entry.kind === "published") this.#of(entry.key).publishedVersions.push(entry.model.version);
    if (entry.kind === "forgotten") {
      this.#byTask.delete(entry.key);
      this.#of(entry.key).isForgotten = true;
    }
    return JSON.stringify(entry);
  }

  encode({ entries, summaries, setAside = [] }: Commit): Rest {
    const { keys: names } = this.#shard;
    const keys: string[] = [];
    const args: ScriptArgument[] = [];
    const effect = (name: string, ownKeys: string[], ownArgs: ScriptArgument[]) => {
      keys.push(...ownKeys);
      args.push(name, ...ownArgs);
    };
    for (const [key, { isForgotten, runs, trainings, publishedVersions }] of this.#byTask) {
      if (isForgotten) effect("forget", [names.succeeded(key), names.unsuccessful(key), names.models(key)], [key]);
      const list = isOneOffKey(key) ? names.pools : names.taskTypes;
      for (const kind of ["succeeded", "unsuccessful"] as const) {
        const added = runs[kind];
        if (added.length > 0)
          effect("addRuns", [list, names[kind](key)], [key, MAX_RUNS[kind], added.length / 2, ...added]);
      }
      // Each reason counts, but only the last request is kept, so only that one is sent.
      for (const training of trainings) {
        effect("train", [], [key, training.reason, training === trainings.at(-1) ? encodeRequest(training) : ""]);
      }
      for (const version of publishedVersions)
        effect("dropModel", [names.models(key)], [version - KEPT_MODEL_VERSIONS]);
    }
    for (const [key, summary] of summaries) effect("share", [], [key, summary ? JSON.stringify(summary) : ""]);
    const others = [
      ...decisionEffects(this.#shard, entries),
      ...setAside.map((each) => setAsideEffect(this.#shard, each)),
    ];
    for (const each of others) effect(each.name, each.keys, each.args);
    return { keys, args };
  }

  #addFinished(entry: FinishedDigest, arrival: number): string {
    const { key, run, training, downstreamTraining = [] } = entry;
    const { context, rollingRae } = run;
    // The journal and the history share most of the run, so that part is serialised only once.
    const runText = JSON.stringify({ ...run, context: undefined, rollingRae: undefined });
    const effects = this.#of(key);
    effects.runs[kindOf(run.event)].push(
      run.finishedAtMs,
      looseMember(arrival, joined(runText, { context, rollingRae })),
    );
    if (training) effects.trainings.push(training);
    for (const request of downstreamTraining) this.#of(request.key).trainings.push(request);
    const due = training && { reason: training.reason };
    return joined(`{"run":${runText}}`, { ...entry, run: undefined, training: due, downstreamTraining: undefined });
  }

  #of(key: TaskKey): TaskEffects {
    if (!this.#byTask.has(key)) {
      this.#byTask.set(key, { runs: { succeeded: [], unsuccessful: [] }, trainings: [], publishedVersions: [] });
    }
    return this.#byTask.get(key)!;
  }
}

/** One JSON object with the members of both. */
function joined(objectText: string, more: object): string {
  return `${objectText.slice(0, -1)},${JSON.stringify(more).slice(1)}`;
}
