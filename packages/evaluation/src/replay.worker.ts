import { workerData } from "node:worker_threads";
import { encodeModel, type TrainingJob, type TrainingResult, train } from "@runcast/model";
import { LiveLoop } from "./live-loop.ts";
import { COUNTER, type Delivery, type Share } from "./training-threads.ts";

/** How far this thread may run ahead of the main one. */
const MAX_WAITING_KIBIBYTES = 128 * 1024;

const { steps, settings, trainingMs, keys, port, counters } = workerData as Share;

function send(delivery: Delivery | undefined): void {
  port.postMessage(delivery);
  Atomics.add(counters, COUNTER.waitingKibibytes, delivery?.kibibytes ?? 0);
  Atomics.add(counters, COUNTER.sent, 1);
  Atomics.notify(counters, COUNTER.sent);
  for (let waiting; (waiting = Atomics.load(counters, COUNTER.waitingKibibytes)) > MAX_WAITING_KIBIBYTES; )
    Atomics.wait(counters, COUNTER.waitingKibibytes, waiting);
}

function fit(job: TrainingJob): TrainingResult {
  if (!keys.has(job.request.key)) return { verdict: "another thread's" };
  const { model, ...rest } = train(job);
  const bytes = model && encodeModel(model);
  send({ ...rest, bytes, kibibytes: Math.ceil((bytes?.length ?? 0) / 1024) });
  return { ...rest, model };
}

try {
  const loop = new LiveLoop(settings, { trainingMs, fit });
  for (const { event, atMs } of steps) loop.learn(event, atMs);
} finally {
  // If this thread has failed, the main one meets the same fault and reports it.
  send(undefined);
}
