import type { JournalEntry, Knowledge, Notice } from "@runcast/model";
import type { Log, Service } from "@runcast/service-kit";
import {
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

    for (const batches of commitGroups(await readInbox(this.#blocking, BATCHES_PER_READ))) {
      if (!(await this.#fold(batches)) || !(await holdLease(this.#redis, this.#owner))) return;
    }
    if (await isCheckpointDue(this.#redis)) {
      await writeCheckpoint(this.#redis, this.#replica.position, this.#replica.knowledge.snapshot());
    }
  }

  async #fold(batches: InboxBatch[]): Promise<boolean> {
    const replica = this.#replica;
    const after = replica.position!;
    // From here the knowledge is ahead of the journal. Unless the commit is confirmed, it is restored.
    replica.position = undefined;
    const entries: JournalEntry[] = [];
    for (const line of batches.flatMap(({ lines }) => lines)) {
      const notice = JSON.parse(line) as Notice;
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

    const position = positionAfter(after);
    if (!(await commitFold(this.#redis, batches, { after, position, entries }))) return false;
    replica.position = position;
    await this.#queueTraining(entries);
    return true;
  }

  async #queueTraining(entries: JournalEntry[]): Promise<void> {
    const requests = entries.flatMap((entry) => (entry.kind === "finished" && entry.training) || []);
    for (const { key, reason } of requests) if (reason === "drift") this.#log.info({ task: key }, "drift detected");
    if (requests.length === 0) return;
    await this.#queue.add(requests.map(({ key, reason }) => ({ key, urgent: reason !== "growth" })));
  }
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
