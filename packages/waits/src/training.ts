import type { WaitScore } from "@runcast/contract";
import { fitQuantileForest } from "@runcast/learners";
import { ascending, clamp, groupBy, hashText, largestOf, mean, sortedQuantile } from "@runcast/model";
import { Cluster } from "./cluster.ts";
import { STARTS_SEARCHED, Surroundings, toLog } from "./columns.ts";
import { bySubmission, type Job, leftQueueAtMs, STEP, stepsOf } from "./job.ts";
import { byRule, RULE_SPREAD, WaitModel } from "./model.ts";

const MIN_STARTS = 50;
const MAX_STARTS = 5_000;
/** Of jobs that never started, so that one huge array does not crowd out all that did. */
const MAX_UNSTARTED = 1_000;
/** A model is refitted once this share of its starts is new, and is checked on as many. */
const FRESH_SHARE = 0.2;
const FOREST = { seed: 1, trees: 30, minLeafRows: 5, featureFraction: 0.2 };
/** A job that waits is looked at again each time its age has grown by this factor. */
const AGE_STEP = 64;
const FIRST_AGE_MS = 15_000;

/** A job as it stood at some moment of its wait, and how it turned out. */
interface Example {
  around: Surroundings;
  row: Float64Array;
  atMs: number;
  job: Job;
}

/** How a trial model did on the latest jobs. */
interface Check {
  scores: Map<string, WaitScore>;
  /** What its p95 lacked, on the log scale, to hold 95% of them. */
  shortfall: number;
}

export function isTrainingDue({ started }: Cluster, serving: WaitModel | undefined): boolean {
  if (!serving) return started.length >= MIN_STARTS;
  const { starts, throughMs } = serving.facts;
  const step = Math.ceil(FRESH_SHARE * starts);
  // An import can bring older jobs too.
  const hasGrown = Math.min(started.length, MAX_STARTS) >= starts + step;
  return hasGrown || (started.at(-step)?.startedAtMs ?? 0) > throughMs;
}

/**
 * Depends on the cluster's jobs alone, so an import gives the model that live events would have. A trial model, fitted
 * to what was known before the latest jobs came, is scored on them. Its errors calibrate the real one, by conformalized
 * quantile regression (Romano et al. 2019).
 */
export function fitWaitModel(cluster: Cluster): WaitModel {
  const nowMs = cluster.latestMs;
  const jobs = chosenJobs(cluster);
  const names = [...new Set(jobs.map(({ partition }) => partition))];
  const examples = examplesOf(jobs, cluster, names);
  const started = jobs.filter(({ step }) => step >= STEP.running);
  const trialAtMs = started.at(-Math.ceil(FRESH_SHARE * started.length))!.queuedAtMs;

  const fit = (asOfMs: number, check?: Check) => {
    const known = examples.filter((example) => example.atMs <= asOfMs && isTelling(example, asOfMs));
    if (known.length === 0) return undefined;
    const columns = Array.from(known[0]!.row, (_, column) => new Float64Array(known.map(({ row }) => row[column]!)));
    const kinds = columns.map((_, column) => (column === 0 ? "label" : "number"));
    const targets = new Float64Array(known.map((example) => toLog(secondsLeft(example, asOfMs))));
    const { forest } = fitQuantileForest({ rowCount: known.length, kinds, columns }, targets, FOREST);
    const byPartition = groupBy(known, ({ job }) => job.partition);
    const partitions = names.map((name) => ({
      name,
      longestWaitSeconds: largestOf(byPartition.get(name)?.map((example) => secondsLeft(example, asOfMs)) ?? [], 0),
      score: check?.scores.get(name),
    }));
    const seen = { throughMs: cluster.started.at(-1)!.startedAtMs, starts: started.length };
    // A first model has seen little of what its queue can do, so it is as cautious as the rule.
    const caution = (Math.log(RULE_SPREAD) * MIN_STARTS) / Math.max(MIN_STARTS, started.length);
    return new WaitModel({ ...seen, partitions, widening: caution + (check?.shortfall ?? 0) }, forest);
  };
  const latest = examples.filter(({ atMs, job }) => atMs === job.queuedAtMs && atMs >= trialAtMs);
  return fit(nowMs, checked(fit(trialAtMs - 1), latest, nowMs))!;
}

/** The latest jobs that started, and those among them that did not. */
function chosenJobs(cluster: Cluster): Job[] {
  const started = cluster.started.toSorted(bySubmission).slice(-MAX_STARTS);
  const unstarted = cluster
    .jobs()
    .filter((job) => job.step < STEP.running && job.queuedAtMs >= started[0]!.queuedAtMs)
    .filter((job) => !cluster.isLost(job, cluster.latestMs))
    .sort(bySubmission);
  const stride = Math.ceil(unstarted.length / MAX_UNSTARTED);
  return [...started, ...unstarted.filter((_, at) => at % stride === 0)].sort(bySubmission);
}

/** Plays the cluster's history again, as far back as the columns look, and looks at each chosen job on the way. */
function examplesOf(chosen: Job[], cluster: Cluster, partitions: string[]): Example[] {
  const firstSeen = cluster.started.findIndex(({ startedAtMs }) => startedAtMs >= chosen[0]!.queuedAtMs);
  const fromMs = cluster.started[firstSeen - STARTS_SEARCHED]?.startedAtMs ?? 0;
  const steps = stepsOf(cluster.jobs().filter(({ endedAtMs }) => endedAtMs >= fromMs));
  const looks = chosen.flatMap((job) => momentsOf(job, cluster.latestMs).map((atMs) => ({ atMs, job })));
  const past = new Cluster();
  let next = 0;
  return looks
    .sort((a, b) => a.atMs - b.atMs)
    .map(({ atMs, job }) => {
      for (let step; (step = steps[next]); next++) {
        if (step.atMs > atMs || (step.atMs === atMs && step.job.step !== STEP.queued)) break;
        past.set(step.job);
      }
      const around = new Surroundings(job, past, atMs);
      return { around, row: around.row(partitions.indexOf(job.partition)), atMs, job };
    });
}

/** Its submission, and some later moments. Their ages are fixed beforehand, so they give away nothing of the wait. */
function momentsOf(job: Job, nowMs: number): number[] {
  const moments = [job.queuedAtMs];
  const ageAtEndMs = Math.min(leftQueueAtMs(job), nowMs) - job.queuedAtMs;
  const phase = (hashText(job.key) % 1000) / 1000;
  for (let ageMs = FIRST_AGE_MS * AGE_STEP ** phase; ageMs < ageAtEndMs; ageMs *= AGE_STEP)
    moments.push(job.queuedAtMs + ageMs);
  return moments;
}

/**
 * A job that had not started by then is a lower bound. It is taken to wait as long again, or until the jobs of its
 * shape that were ahead of it have drained. Otherwise the end of a long queue, which has waited least, looks the best.
 */
function secondsLeft({ job, around, atMs }: Example, asOfMs: number): number {
  if (job.startedAtMs <= asOfMs) return (job.startedAtMs - atMs) / 1000;
  const twiceMs = 2 * Math.min(job.endedAtMs, asOfMs) - job.queuedAtMs;
  return Math.max((twiceMs - atMs) / 1000, around.sameShape.drainSeconds(atMs) || 0);
}

/** A lower bound of a few seconds says nothing. */
function isTelling({ job }: Example, asOfMs: number): boolean {
  return job.startedAtMs <= asOfMs || Math.min(job.endedAtMs, asOfMs) - job.queuedAtMs > 4 * FIRST_AGE_MS;
}

function checked(trial: WaitModel | undefined, latest: Example[], nowMs: number): Check {
  const outcomes = latest
    .filter((example) => isTelling(example, nowMs))
    .map((example) => {
      const said = trial?.predict(example.around) ?? byRule(example.around);
      const errorAt = (level: number) => toLog(secondsLeft(example, nowMs)) - toLog(said.quantile(level));
      return { job: example.job, error: errorAt(0.5), excess: errorAt(0.95) };
    });
  const scores = new Map<string, WaitScore>();
  const started = outcomes.filter(({ job }) => job.step >= STEP.running);
  for (const [partition, own] of groupBy(started, ({ job }) => job.partition)) {
    scores.set(partition, {
      jobs: own.length,
      errorFactor: Math.exp(mean(own.map(({ error }) => Math.abs(error)))),
      startedByP95: mean(own.map(({ excess }) => Number(excess <= 0))),
    });
  }
  const excess = sortedQuantile(ascending(outcomes.map((outcome) => outcome.excess)), 0.95);
  return { scores, shortfall: clamp(excess, 0, Math.LN10) };
}
