import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { type TaskKey, taskKey } from "@runcast/contract";
import {
  decodeModel,
  groupBy,
  type ModelSettings,
  sum,
  type TrainingJob,
  type TrainingResult,
  train,
} from "@runcast/model";
import type { Step } from "./schedule.ts";

// A task type's trainings depend on the history, and on no other task type's models. So each extra thread runs the same
// loop ahead of the main one, trains only its share of the task types, and sends on the models. The main thread takes
// each at the moment that it would have fitted it, and so the output is the same with any number of threads.

/** Starting a thread costs more than it saves on a shorter history. */
const MIN_STEPS = 1_500;
/** Every thread folds the whole history, so more would only take memory. */
const MAX_THREADS = 16;
/** The main thread also answers and scores, which is about this share of the cost of all training. */
const MAIN_THREAD_LOAD = 0.8;
/** A thread that is silent for this long has died, and the main one takes over its share. */
const PATIENCE_MS = 120_000;

/** Places in the counters that two threads share. */
export const COUNTER = { sent: 0, waitingKibibytes: 1 } as const;

export interface Share {
  steps: Step[];
  settings: ModelSettings;
  trainingMs: number;
  keys: Set<TaskKey>;
  port: MessagePort;
  counters: Int32Array;
}

export interface Delivery extends Omit<TrainingResult, "model"> {
  bytes?: Uint8Array;
  kibibytes: number;
}

export interface TrainingThreads {
  fit: (job: TrainingJob) => TrainingResult;
  stop(): void;
}

export function startTrainingThreads(
  threads: number,
  plan: Pick<Share, "steps" | "settings" | "trainingMs">,
): TrainingThreads {
  const shares = plan.steps.length < MIN_STEPS ? [] : shareOut(plan.steps, Math.min(threads, MAX_THREADS)).slice(1);
  const steps = plan.steps.filter(({ action }) => action !== "ask");
  const helpers = shares
    .filter((keys) => keys.size > 0)
    .map((keys) => {
      const { port1, port2: port } = new MessageChannel();
      const counters = new Int32Array(new SharedArrayBuffer(8));
      const workerData: Share = { ...plan, steps, keys, port, counters };
      const worker = new Worker(new URL("./replay.worker.js", import.meta.url), { workerData, transferList: [port] });
      return { keys, worker, counters, port: port1 };
    });
  return {
    fit(job) {
      const helper = helpers.find(({ keys }) => keys.has(job.request.key));
      const delivery = helper && receive(helper);
      if (delivery) return { ...delivery, model: delivery.bytes && decodeModel(delivery.bytes) };
      helper?.keys.clear();
      return train(job);
    },
    stop() {
      for (const { worker } of helpers) void worker.terminate();
    },
  };
}

function receive({ port, counters }: Pick<Share, "port" | "counters">): Delivery | undefined {
  for (;;) {
    const sent = Atomics.load(counters, COUNTER.sent);
    const received = receiveMessageOnPort(port);
    if (received) {
      const delivery = received.message as Delivery | undefined;
      Atomics.sub(counters, COUNTER.waitingKibibytes, delivery?.kibibytes ?? 0);
      Atomics.notify(counters, COUNTER.waitingKibibytes);
      return delivery;
    }
    if (Atomics.wait(counters, COUNTER.sent, sent, PATIENCE_MS) === "timed-out") return undefined;
  }
}

/** The costliest task type first, each to the thread with the least to do. The first share is the main thread's. */
function shareOut(steps: Step[], threads: number): Set<TaskKey>[] {
  const ends = steps.filter(({ action }) => action === "finish");
  const costs = Array.from(
    groupBy(ends, ({ event }) => taskKey(event)),
    ([key, { length }]) => ({ key, cost: length }),
  );
  const shares = Array.from({ length: threads }, () => ({ keys: new Set<TaskKey>(), load: 0 }));
  shares[0]!.load = MAIN_THREAD_LOAD * sum(costs.map(({ cost }) => cost));
  for (const { key, cost } of costs.sort((a, b) => b.cost - a.cost)) {
    const idlest = shares.reduce((best, other) => (other.load < best.load ? other : best));
    idlest.keys.add(key);
    idlest.load += cost;
  }
  return shares.map(({ keys }) => keys);
}
