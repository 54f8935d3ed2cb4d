import { setImmediate } from "node:timers/promises";
import type { TaskKey } from "@runcast/contract";
import { type JournalEntry, Knowledge, type ModelSettings, type ModelSummary } from "@runcast/model";
import { readCheckpoint } from "./checkpoint.ts";
import {
  JOURNAL_START,
  type JournalPosition,
  journalHeads,
  readJournals,
  type StoredCommit,
  sequenceOf,
} from "./journal.ts";
import type { ServedModels } from "./served-models.ts";
import type { Shard } from "./store.ts";

export interface ReplicaOptions {
  settings: ModelSettings;
  models: ServedModels;
  /** Has a new model in memory before it takes over. */
  preloads: boolean;
}

/** A checkpoint can be replaced while it is caught up from, but hardly this often in a row. */
const MAX_RESTORES = 3;

/** One process's copy of what a shard's fold knows. */
export class Replica {
  readonly shard: Shard;
  knowledge: Knowledge;
  /** The last commit applied. Absent while the knowledge matches no commit and must be restored. */
  position: JournalPosition | undefined;
  readonly #options: ReplicaOptions;

  constructor(shard: Shard, options: ReplicaOptions) {
    this.shard = shard;
    this.knowledge = new Knowledge(options.settings);
    this.#options = options;
  }

  /** Gives the task type whose serving model the entry may have changed, with the one that serves now. */
  apply(entry: JournalEntry): [TaskKey, ModelSummary | undefined] | undefined {
    this.knowledge.apply(entry);
    if (entry.kind !== "published" && entry.kind !== "forgotten") return undefined;
    const summary = this.knowledge.summaryOf(entry.key);
    this.#options.models.serve(this.shard, entry.key, summary);
    return [entry.key, summary];
  }

  /** Applies commits that were read from the journal. If they do not follow on, the next `catchUp` starts over. */
  async applyCommits(commits: StoredCommit[], preloads = this.#options.preloads): Promise<void> {
    for (const commit of commits) {
      if (commit.after !== this.position) {
        this.position = undefined;
        return;
      }
      const entries = commit.entries();
      for (const entry of preloads ? entries : []) {
        if (entry.kind !== "published") continue;
        await this.#options.models.cache.load({ key: entry.key, version: entry.model.version });
      }
      this.position = undefined;
      for (const entry of entries) this.apply(entry);
      this.position = commit.position;
      // Whoever waits for an answer goes between two commits.
      await setImmediate();
    }
  }

  /** Follows the journal to its end, from the checkpoint if Redis no longer has the commit that was applied last. */
  async catchUp(): Promise<void> {
    for (let restores = 0; ; ) {
      if (this.position === undefined && ++restores > MAX_RESTORES) {
        throw new Error(`the journal of shard ${this.shard.index} does not follow on from its checkpoint`);
      }
      const after = this.position ?? (await this.#restore());
      const [head = JOURNAL_START] = await journalHeads([this.shard]);
      if (after === head) return;
      const [commits = []] = await readJournals([{ shard: this.shard, after }]);
      if (commits.length === 0) this.position = undefined;
      // Most models that a long journal names have been replaced by its end.
      await this.applyCommits(commits, this.#options.preloads && restores === 0);
      if (this.hasReached(head)) return;
    }
  }

  hasReached(position: JournalPosition): boolean {
    return this.position !== undefined && sequenceOf(this.position) >= sequenceOf(position);
  }

  async #restore(): Promise<JournalPosition> {
    const { settings, models } = this.#options;
    const checkpoint = await readCheckpoint(this.shard);
    this.knowledge = checkpoint ? Knowledge.restore(settings, checkpoint.chunks) : new Knowledge(settings);
    models.serveOnly(this.shard, this.knowledge.summaries());
    this.position = checkpoint?.position ?? JOURNAL_START;
    return this.position;
  }
}
