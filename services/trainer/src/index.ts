import { setFlagsFromString } from "node:v8";
import type { TaskKey } from "@runcast/contract";
import { countSchema, messageOf, readConfig, type Service } from "@runcast/service-kit";
import {
  claimTraining,
  connectStore,
  isWaitTrainingPending,
  openTrainingQueue,
  readModelSettings,
  settleTraining,
  type TrainingClaim,
  type TrainingVerdict,
  unfinishedTraining,
  WAIT_TRAINING,
  workOnTraining,
} from "@runcast/store";
import { Piscina } from "piscina";
import { z } from "zod";
import type { Fit, FitResult, FitSetup } from "./fit.worker.ts";
import { trainerMetrics } from "./metrics.ts";
import type { WaitTraining } from "./waits.ts";

export const trainerSchema = z.object({
  trainerThreads: countSchema.default(1),
  trainingTimeoutSeconds: countSchema.default(1_800),
});

const SWEEP_MS = 250;

export async function startTrainer(service: Service): Promise<void> {
  const { trainerThreads, trainingTimeoutSeconds } = readConfig(trainerSchema, service.env);
  // A bad setting must stop the start, not fail each job.
  readModelSettings(service.env);
  const store = await connectStore(service);
  const queue = openTrainingQueue(service, store);
  const record = trainerMetrics(service);

  // Holds for threads started from now on. Each training has its closures compiled anew, and V8's helper threads
  // would do that on a second core and at full priority, in the way of predictions.
  setFlagsFromString("--no-concurrent-recompilation");
  const threads = new Piscina<TrainingClaim | undefined, FitResult | WaitTraining[]>({
    filename: new URL("./fit.worker.js", import.meta.url).href,
    workerData: {
      env: { ...service.env, RUNCAST_TOKEN: service.token },
      address: store.address,
      shardCount: store.shards.length,
    } satisfies FitSetup,
    minThreads: 1,
    maxThreads: trainerThreads,
    idleTimeout: 60_000,
    // Its Redis connection needs the thread's event loop between jobs.
    atomics: "disabled",
  });
  threads.on("error", (error) => service.log.error({ err: error }, "a training thread failed"));
  service.onStop(() => threads.destroy());

  /** Throws where the job should be tried again. A fit that fails would only fail again, and so is a verdict. */
  async function fit(claim: TrainingClaim): Promise<Fit & { outcome: TrainingVerdict["outcome"] }> {
    const signal = AbortSignal.timeout(trainingTimeoutSeconds * 1000);
    let result: FitResult;
    try {
      result = (await threads.run(claim, { signal })) as FitResult;
    } catch (error) {
      service.stopping.throwIfAborted();
      const verdict = signal.aborted ? `it took more than ${trainingTimeoutSeconds} s` : messageOf(error);
      return { outcome: "failed", verdict };
    }
    if ("interrupted" in result) throw new Error(result.interrupted);
    return { ...result, outcome: result.model ? "published" : "kept" };
  }

  async function fitWaits(): Promise<void> {
    const signal = AbortSignal.timeout(trainingTimeoutSeconds * 1000);
    for (const facts of (await threads.run(undefined, { name: "fitWaits", signal })) as WaitTraining[])
      service.log[facts.failure ? "error" : "info"](facts, "training of a wait model ended");
  }

  const underWay = new Set<TaskKey>();
  workOnTraining(service, store, trainerThreads, async (key) => {
    underWay.add(key);
    try {
      if (key === WAIT_TRAINING.key) return await fitWaits();
      const claim = await claimTraining(store, key);
      if (!claim) return;
      const startedAtMs = Date.now();
      const { outcome, verdict: detail, model } = await fit(claim);
      const verdict = { atMs: Date.now(), reason: claim.request.reason, outcome, detail };
      if (!(await settleTraining(store, claim, verdict, model))) return;
      record(verdict, (verdict.atMs - startedAtMs) / 1000);
      const facts = { task: key, reason: verdict.reason, outcome, detail, version: model?.summary.version };
      service.log[outcome === "failed" ? "error" : "info"](facts, "training ended");
    } finally {
      underWay.delete(key);
    }
  });

  // Queues whatever is due and has no job. A backlog gets none before, a crash can fall between the two, and jobs are
  // never retried.
  service.repeat(
    "looking for training that is due",
    async () => {
      if ((await queue.waiting()) > 0) return;
      const [types, hasNewJobs] = await Promise.all([
        unfinishedTraining(store),
        // The queues' node may be away, which must hold up no other training.
        isWaitTrainingPending(store).catch(() => false),
      ]);
      const due = [...types, ...(hasNewJobs ? [WAIT_TRAINING] : [])].filter(({ key }) => !underWay.has(key));
      if (due.length > 0) await queue.add(due);
    },
    SWEEP_MS,
  );
}
