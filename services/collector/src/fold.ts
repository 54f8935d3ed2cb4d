import { taskTypeOf } from "@runcast/contract";
import { type Digest, groupBy, type Knowledge, type Notice } from "@runcast/model";
import type { Log, Service } from "@runcast/service-kit";
import {
  type Commit,
  commitFold,
  connectBlocking,
  holdLease,
  type InboxBatch,
  isCheckpointDue,
  journalHead,
  openTrainingQueue,
  positionAfter,
  type Redis,
  Replica,
  readInbox,
  releaseLease,
  type TrainingQueue,
  writeCheckpoint,
} from "@runcast/store";

const BATCHES_PER_READ = 32;
const NOTICES_PER_COMMIT = 200;

/**
 * Turns the inbox into the journal. One collector folds at a time; the others follow the journal, so that any of
 * them can take over at once.
 */
export class Fold {
  readonly #owner: string;
  readonly #log: Log;
  readonly #redis: Redis;
  readonly #blocking: Redis;
  readonly #replica: Replica;
  readonly #queue: TrainingQueue;
  #leading = false;

  private constructor(service: Service, owner: string, redis: Redis, blocking: Redis, queue: TrainingQueue) {
    this.#owner = owner;
    this.#log = service.log;
    this.#redis = redis;
    this.#blocking = blocking;
    this.#replica = new Replica(service, redis);
    this.#queue = queue;
  }

  static async start(service: Service, redis: Redis, owner: string): Promise<Fold> {
    const fold = new Fold(
      service,
      owner,
      redis,
      await connectBlocking(service, redis),
      await openTrainingQueue(service),
    );
    await fold.#replica.catchUp(fold.#blocking);
    service.onStop(() => releaseLease(redis, owner));
    service.repeat("folding events", () => fold.#step());
    return fold;
  }

  /** Absent unless this is the collector that folds, so that only one of them reports on it. */
  get knowledge(): Knowledge | undefined {
    return this.#leading ? this.#replica.knowledge : undefined;
  }

  async #step(): Promise<void> {
    const [leading, head] = await Promise.all([holdLease(this.#redis, this.#owner), journalHead(this.#redis)]);
    this.#leading = leading;
    if (!leading || this.#replica.position !== head) return this.#replica.follow(this.#blocking);

    if (!(await this.#fold(await readInbox(this.#blocking, BATCHES_PER_READ)))) return;
    if (await isCheckpointDue(this.#redis)) {
      await writeCheckpoint(this.#redis, this.#replica.position!, this.#replica.knowledge.snapshot());
    }
  }

  /** False if another collector has taken over, or Redis has lost what this one saw. */
  async #fold(inbox: InboxBatch[]): Promise<boolean> {
    let position = this.#replica.position!;
    let committed = Promise.resolve(true);
    for (const batches of commitGroups(inbox)) {
      // From here the knowledge is ahead of the journal. Unless every commit is confirmed, it is restored.
      this.#replica.position = undefined;
      const entries = await this.#learn(batches);
      if (!(await committed)) return false;
      const after = position;
      position = positionAfter(after);
      // Redis commits one group while the next is learned. A failure is met at the next wait, and is not unhandled.
      committed = this.#commit(batches, { after, position, entries });
      committed.catch(() => {});
    }
    if (!(await committed)) return false;
    this.#replica.position = position;
    return true;
  }

  async #learn(batches: InboxBatch[]): Promise<Digest[]> {
    const replica = this.#replica;
    const entries: Digest[] = [];
    for (const notice of byWorkflow(batches.flatMap(({ lines }) => lines.map((line) => JSON.parse(line) as Notice)))) {
      const needsLoading = notice.kind === "event" && !replica.hasModelsFor(notice.event);
      const models = needsLoading ? await replica.loadModelsFor([notice.event]) : replica.cachedModel;
      try {
        const entry = replica.knowledge.digest(notice, models);
        replica.apply(entry);
        entries.push(entry);
      } catch (error) {
        // It would fail again on every retry, and hold up every event behind it.
        const id = notice.kind === "event" ? notice.event.id : notice.key;
        this.#log.error({ err: error, id }, "skipped a notice that could not be learned");
      }
    }
    return entries;
  }

  async #commit(batches: InboxBatch[], commit: Commit<Digest>): Promise<boolean> {
    const redis = this.#redis;
    const [isCommitted, isLeading] = await Promise.all([
      commitFold(redis, batches, commit),
      holdLease(redis, this.#owner),
    ]);
    // The trainer also looks for what is due by itself, so a job that is lost here only starts later.
    if (isCommitted)
      this.#queueTraining(commit.entries).catch((error: unknown) =>
        this.#log.debug({ err: error }, "could not queue training"),
      );
    return isCommitted && isLeading;
  }

  async #queueTraining(entries: Digest[]): Promise<void> {
    const requests = entries.flatMap((entry) => (entry.kind === "finished" && entry.training) || []);
    for (const { key, reason } of requests) if (reason === "drift") this.#log.info({ task: key }, "drift detected");
    if (requests.length === 0) return;
    await this.#queue.add(requests.map(({ key, reason }) => ({ key, urgent: reason !== "growth" })));
  }
}

/**
 * One workflow after another, each in its own order, which keeps its models in the processor's cache. Kafka's
 * partitions mix workflows in any order as it is.
 */
function byWorkflow(notices: Notice[]): Notice[] {
  const workflowOf = (notice: Notice) => (notice.kind === "event" ? notice.event : taskTypeOf(notice.key)).workflow;
  return [...groupBy(notices, workflowOf).values()].flat();
}

function* commitGroups(batches: InboxBatch[]): Generator<InboxBatch[]> {
  let group: InboxBatch[] = [];
  let notices = 0;
  for (const batch of batches) {
    group.push(batch);
    notices += batch.lines.length;
    if (notices < NOTICES_PER_COMMIT) continue;
    yield group;
    group = [];
    notices = 0;
  }
  if (group.length > 0) yield group;
}
