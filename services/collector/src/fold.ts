import { setImmediate } from "node:timers/promises";
import { namesOf } from "@runcast/contract";
import { type Digest, groupBy, type Notice, workflowOf } from "@runcast/model";
import { type Log, messageOf, type Service } from "@runcast/service-kit";
import {
  type Commit,
  commitFold,
  type InboxBatch,
  openTrainingQueue,
  positionAfter,
  type Replica,
  type Replicas,
  recordRejects,
  type Store,
  type TrainingQueue,
  writeCheckpoint,
} from "@runcast/store";
import { Counter } from "prom-client";

/** A commit ends with the batch that reaches either, which keeps its script short. */
const NOTICES_PER_COMMIT = 200;
const BYTES_PER_COMMIT = 256 * 1024;

/** A notice, with a name for its place in the inbox. */
type Placed = [place: string, notice: Notice];
type Failure = { notice: Notice; error: unknown };
type Lessons = Pick<Commit, "entries" | "summaries"> & { failures: Failure[] };
type Committed = ReturnType<typeof commitFold>;

/**
 * Turns a shard's inbox into its journal. A notice is learned whole or not at all. One that fails would fail on every
 * retry and hold up all behind it, so it is set aside.
 */
export class Fold {
  readonly #log: Log;
  readonly #store: Store;
  readonly #replicas: Replicas;
  readonly #queue: TrainingQueue;
  readonly #folded: Counter;
  /** By place in the inbox: the errors of notices that failed halfway through being applied. */
  readonly #inapplicable = new WeakMap<Replica, Map<string, unknown>>();

  constructor(service: Service, store: Store, replicas: Replicas) {
    this.#log = service.log;
    this.#store = store;
    this.#replicas = replicas;
    this.#queue = openTrainingQueue(service, store);
    this.#folded = new Counter({
      name: "runcast_folded_events_total",
      help: "Events that this collector has learned",
      registers: [service.metrics],
    });
  }

  /**
   * Leaves the replica to be restored if another collector has taken over, if Redis has lost what this one saw, or if a
   * notice has been half applied. What was not committed then stays in the inbox.
   */
  async take(replica: Replica, inbox: InboxBatch[]): Promise<void> {
    let position = replica.position!;
    let committed: Committed | undefined;
    for (const { batches, notices } of commitGroups(inbox)) {
      // From here the knowledge is ahead of the journal. Unless every commit is confirmed, it is restored.
      replica.position = undefined;
      const lessons = await this.#learn(replica, notices);
      if (!lessons) {
        await committed;
        return;
      }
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
    this.#inapplicable.delete(replica);
    if (outcome.isCheckpointDue) {
      // A Redis that is full takes no checkpoint, and must not stop the other shards' commits.
      await writeCheckpoint(replica.shard, { position, chunks: replica.knowledge.snapshot() }).catch((error: unknown) =>
        this.#log.warn({ err: error, shard: replica.shard.index }, "could not write a checkpoint"),
      );
    }
  }

  /** Undefined if a notice was half applied. The next attempt, on restored knowledge, leaves that notice out. */
  async #learn(replica: Replica, notices: Placed[]): Promise<Lessons | undefined> {
    const replicas = this.#replicas;
    const inapplicable = this.#inapplicable.get(replica) ?? new Map<string, unknown>();
    const lessons: Lessons = { entries: [], summaries: new Map(), failures: [] };
    // One workflow after another, each in its own order, which keeps its models in the processor's cache.
    for (const [place, notice] of [...groupBy(notices, ([, each]) => workflowOf(each)).values()].flat()) {
      const needsLoading = notice.kind === "event" && !replicas.hasModelsFor(notice.event);
      const models = needsLoading ? await replicas.loadModelsFor([notice.event]) : replicas.models.cached;
      let entry: Digest | undefined;
      try {
        if (inapplicable.has(place)) throw inapplicable.get(place);
        entry = replica.knowledge.digest(notice, models, replicas.models.shared);
        // A task type takes over parts of a backtest, and its next run may change them before the entry is written.
        const served = replica.apply(entry.kind === "published" ? structuredClone(entry) : entry);
        if (served) lessons.summaries.set(...served);
        lessons.entries.push(entry);
      } catch (error) {
        // Digesting changes nothing, so only a failure after it spoils the knowledge.
        if (entry) return void this.#inapplicable.set(replica, inapplicable.set(place, error));
        lessons.failures.push({ notice, error });
      }
    }
    return lessons;
  }

  async #commit({ shard }: Replica, commit: Commit & Lessons, previous: Committed | undefined): Committed {
    const setAside = commit.failures.flatMap(({ notice }) => (notice.kind === "event" ? notice.event : []));
    const outcome = await commitFold(shard, { ...commit, setAside }, previous);
    if (!outcome) return undefined;
    if (commit.failures.length > 0) await this.#report(commit.failures);
    this.#folded.inc(commit.entries.filter((entry) => "event" in entry || entry.kind === "finished").length);
    // The trainer also looks for what is due by itself, so a job that is lost here only starts later.
    this.#queueTraining(commit).catch((error: unknown) => this.#log.debug({ err: error }, "could not queue training"));
    return outcome;
  }

  async #report(failures: Failure[]): Promise<void> {
    const [{ notice: first, error: err }] = failures as [Failure];
    const facts = { count: failures.length, kind: first.kind, workflow: workflowOf(first) };
    this.#log.error({ err, stack: (err as Error).stack, ...facts }, "set aside what could not be learned");
    const rejects = failures.flatMap(({ notice, error }) => {
      const reason = `could not be learned, and is kept for \`runcast export --set-aside\`: ${messageOf(error)}`;
      return notice.kind === "event" ? { source: "learning", reason, ...namesOf(notice.event) } : [];
    });
    await recordRejects(this.#store, rejects).catch((error: unknown) =>
      this.#log.warn({ err: error }, "could not list the events that were set aside"),
    );
  }

  async #queueTraining({ entries }: Commit): Promise<void> {
    const requests = entries.flatMap((entry) => (entry.kind === "finished" && entry.training) || []);
    for (const { key, reason } of requests) if (reason === "drift") this.#log.info({ task: key }, "drift detected");
    // A backlog waits until events stop coming, and the trainer finds it then.
    const prompt = requests.filter(({ reason }) => reason !== "backlog");
    if (prompt.length > 0) await this.#queue.add(prompt);
  }
}

function* commitGroups(inbox: InboxBatch[]): Generator<{ batches: InboxBatch[]; notices: Placed[] }> {
  let [batches, notices, bytes]: [InboxBatch[], Placed[], number] = [[], [], 0];
  for (const batch of inbox) {
    batches.push(batch);
    for (const [at, line] of batch.lines.toString().split("\n").entries()) {
      notices.push([`${batch.id}/${at}`, JSON.parse(line) as Notice]);
    }
    bytes += batch.lines.length;
    if (notices.length < NOTICES_PER_COMMIT && bytes < BYTES_PER_COMMIT && batch !== inbox.at(-1)) continue;
    yield { batches, notices };
    [batches, notices, bytes] = [[], [], 0];
  }
}
