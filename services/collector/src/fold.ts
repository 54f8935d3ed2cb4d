import { setImmediate } from "node:timers/promises";
import { groupBy, type Notice, workflowOf } from "@runcast/model";
import type { Log, Service } from "@runcast/service-kit";
import {
  type Commit,
  commitFold,
  type InboxBatch,
  openTrainingQueue,
  positionAfter,
  type Replica,
  type Replicas,
  type Store,
  type TrainingQueue,
  writeCheckpoint,
} from "@runcast/store";
import { Counter } from "prom-client";

/** A commit ends with the batch that reaches either, which keeps its script short. */
const NOTICES_PER_COMMIT = 200;
const BYTES_PER_COMMIT = 256 * 1024;

type Lessons = Pick<Commit, "entries" | "summaries">;
type Committed = ReturnType<typeof commitFold>;

/** Turns a shard's inbox into its journal. */
export class Fold {
  readonly #log: Log;
  readonly #replicas: Replicas;
  readonly #queue: TrainingQueue;
  readonly #folded: Counter;

  constructor(service: Service, store: Store, replicas: Replicas) {
    this.#log = service.log;
    this.#replicas = replicas;
    this.#queue = openTrainingQueue(service, store);
    this.#folded = new Counter({
      name: "runcast_folded_events_total",
      help: "Events that this collector has learned",
      registers: [service.metrics],
    });
  }

  /** Leaves the replica to be restored if another collector has taken over, or Redis has lost what this one saw. */
  async take(replica: Replica, inbox: InboxBatch[]): Promise<void> {
    let position = replica.position!;
    let committed: Committed | undefined;
    for (const { batches, notices } of commitGroups(inbox)) {
      // From here the knowledge is ahead of the journal. Unless every commit is confirmed, it is restored.
      replica.position = undefined;
      const lessons = await this.#learn(replica, notices);
      const after = position;
      position = positionAfter(after);
      // Groups are compressed and committed while later ones are learned. If one fails, so do all that follow it.
      committed = this.#commit(replica, { after, position, batches, notices: notices.length, ...lessons }, committed);
      committed.catch(() => {});
      await setImmediate();
    }
    const outcome = await committed;
    if (!outcome) return;
    replica.position = position;
    if (outcome.isCheckpointDue) {
      // A Redis that is full takes no checkpoint, and must not stop the other shards' commits.
      await writeCheckpoint(replica.shard, { position, chunks: replica.knowledge.snapshot() }).catch((error: unknown) =>
        this.#log.warn({ err: error, shard: replica.shard.index }, "could not write a checkpoint"),
      );
    }
  }

  async #learn(replica: Replica, notices: Notice[]): Promise<Lessons> {
    const replicas = this.#replicas;
    const lessons: Lessons = { entries: [], summaries: new Map() };
    // One workflow after another, each in its own order, which keeps its models in the processor's cache.
    for (const notice of [...groupBy(notices, workflowOf).values()].flat()) {
      const needsLoading = notice.kind === "event" && !replicas.hasModelsFor(notice.event);
      const models = needsLoading ? await replicas.loadModelsFor([notice.event]) : replicas.models.cached;
      try {
        const entry = replica.knowledge.digest(notice, models, replicas.models.shared);
        // A task type takes over parts of a backtest, and its next run may change them before the entry is written.
        const served = replica.apply(entry.kind === "published" ? structuredClone(entry) : entry);
        if (served) lessons.summaries.set(...served);
        lessons.entries.push(entry);
      } catch (error) {
        // It would fail again on every retry, and hold up every event behind it.
        const facts = { workflow: workflowOf(notice), id: notice.kind === "event" ? notice.event.id : notice.kind };
        this.#log.error({ err: error, ...facts }, "skipped a notice that could not be learned");
      }
    }
    return lessons;
  }

  async #commit({ shard }: Replica, commit: Commit, previous: Committed | undefined): Committed {
    const outcome = await commitFold(shard, commit, previous);
    if (!outcome) return undefined;
    this.#folded.inc(commit.entries.filter((entry) => "event" in entry || entry.kind === "finished").length);
    // The trainer also looks for what is due by itself, so a job that is lost here only starts later.
    this.#queueTraining(commit).catch((error: unknown) => this.#log.debug({ err: error }, "could not queue training"));
    return outcome;
  }

  async #queueTraining({ entries }: Commit): Promise<void> {
    const requests = entries.flatMap((entry) => (entry.kind === "finished" && entry.training) || []);
    for (const { key, reason } of requests) if (reason === "drift") this.#log.info({ task: key }, "drift detected");
    // A backlog waits until events stop coming, and the trainer finds it then.
    const prompt = requests.filter(({ reason }) => reason !== "backlog");
    if (prompt.length > 0) await this.#queue.add(prompt);
  }
}

function* commitGroups(inbox: InboxBatch[]): Generator<{ batches: InboxBatch[]; notices: Notice[] }> {
  let [batches, notices, bytes]: [InboxBatch[], Notice[], number] = [[], [], 0];
  for (const batch of inbox) {
    batches.push(batch);
    for (const line of batch.lines.toString().split("\n")) notices.push(JSON.parse(line) as Notice);
    bytes += batch.lines.length;
    if (notices.length < NOTICES_PER_COMMIT && bytes < BYTES_PER_COMMIT && batch !== inbox.at(-1)) continue;
    yield { batches, notices };
    [batches, notices, bytes] = [[], [], 0];
  }
}
