import type { TaskKey } from "@runcast/contract";
import { groupBy, type TrainingRequest } from "@runcast/model";
import type { Service } from "@runcast/service-kit";
import { Queue, Worker } from "bullmq";
import { openFor } from "./connection.ts";
import { KEYS } from "./keys.ts";
import type { Store } from "./store.ts";

const QUEUE_NAME = "training";

/** A job only names a task type. What to train is in the store, so a lost or repeated job does no harm. */
interface TrainingJob {
  key: TaskKey;
}

export interface TrainingQueue {
  /** At most one job per task type runs, and one waits. A drift or an operator's request goes ahead of the rest. */
  add(requests: Pick<TrainingRequest, "key" | "reason">[]): Promise<unknown>;
  waiting(): Promise<number>;
}

const isUrgent = ({ reason }: Pick<TrainingRequest, "reason">) => reason === "drift" || reason === "manual";

export function openTrainingQueue(service: Service, store: Store): TrainingQueue {
  const queue = new Queue<TrainingJob>(QUEUE_NAME, {
    connection: store.redis,
    prefix: KEYS.queuePrefix,
    defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    streams: { events: { maxLen: 100 } },
    // A queue whose first command fails stays broken, so it is given none.
    skipVersionCheck: true,
    skipWaitingForReady: true,
  });
  queue.on("error", (error) => service.log.debug({ err: error }, "the training queue failed"));
  service.onStop(() => queue.close());
  return {
    add: (requests) =>
      queue.addBulk(
        [...groupBy(requests, ({ key }) => key)].map(([key, own]) => ({
          name: "train",
          data: { key },
          opts: { priority: own.some(isUrgent) ? 0 : 1, deduplication: { id: key, keepLastIfActive: true } },
        })),
      ),
    waiting: () => queue.getJobCountByTypes("waiting", "prioritized"),
  };
}

export function workOnTraining(
  service: Service,
  store: Store,
  concurrency: number,
  train: (key: TaskKey) => Promise<void>,
): void {
  const worker = new Worker<TrainingJob>(QUEUE_NAME, (job) => train(job.data.key), {
    // BullMQ blocks for up to ten seconds, and needs its commands kept while Redis is away.
    connection: openFor(service, store.address, { whileAway: "wait", silenceMs: 12_000 }),
    prefix: KEYS.queuePrefix,
    concurrency,
    skipVersionCheck: true,
    // Short, so that a killed trainer's job is soon taken over. Claims make a false alarm harmless.
    lockDuration: 6_000,
    stalledInterval: 2_000,
    runRetryDelay: 1_000,
  });
  worker.on("error", (error) => service.log.debug({ err: error }, "the training worker failed"));
  worker.on("failed", (_job, error) => service.failed("training", error));
  worker.on("completed", () => service.recovered("training"));
  // An unfinished training is taken up again after the next start, so there is no need to wait for it.
  service.onStop(() => worker.close(true));
}
