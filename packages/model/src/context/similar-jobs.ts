import type { TaskSpec } from "@runcast/contract";
import type { Estimate } from "../calibration/estimate.ts";
import { calibrate, UNINFORMED } from "../calibration/scores.ts";
import { workHash } from "../features/features.ts";
import { pushLatest } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { fromLog, toLog } from "../numbers/log-scale.ts";
import { largestOf, mean, median, sum } from "../numbers/statistics.ts";
import { AT } from "./finished-runs.ts";
import type { Timelines } from "./timelines.ts";

const P = {
  /** The latest jobs of a source that an answer takes. The n-th latest counts 1 / n to the power of `ageDecay`. */
  depth: 150,
  ageDecay: 0.6,
  /** Similar jobs help where at least this many trial answers were typically within this factor. */
  minTrials: 10,
  maxErrorFactor: 3,
  /** Jobs that all took the same do not promise that the next will. */
  priorSpread: 2,
  /** The next closest source weighs as much as this many of the latest jobs. */
  nextSourceWeight: 2,
};
/** Batch systems count whole seconds, and many jobs take none. */
const OFFSET_SECONDS = 1;
/** Hashes and the parts of a UUID are numbers too. */
const NUMBER = /(?<![a-z\d])[\da-f]{8,}(?:-[\da-f]{4,})*(?![a-z\d])|\d+/gi;

/** What a job may have in common with jobs of other names, closest first. Undefined where the job does not say. */
const SOURCES = {
  "numbered-name-and-request": (job) => job.stem && `${job.stem}\0${job.request}`,
  "user-and-request": (job) => job.user && job.request,
  "numbered-name": (job) => job.stem && `${job.stem}\0${job.user}`,
  "user-and-limit": (job) => job.user && job.limit && `${job.user}\0${job.limit}`,
  user: (job) => job.user,
  request: (job) => job.limit && job.shape,
} satisfies Record<string, (job: Job) => string | undefined>;

export type SimilarSource = keyof typeof SOURCES;

interface Job {
  /** Its name with each number blanked, if it has any. */
  stem?: string;
  user?: string;
  limit?: string;
  request: string;
  /** The request, whoever made it. */
  shape: string;
}

/** By source: how answers for new names have turned out in one workflow. Plain JSON. */
export type SimilarRecord = Partial<Record<SimilarSource, { errors: number[]; scores: number[] }>>;

interface Guess {
  source: SimilarSource;
  centre: number;
  /** How much the jobs behind it differ among themselves. */
  spread: number;
  /** The latest of those jobs, their number, and the longest. */
  task: string;
  jobs: number;
  longestSeconds: number;
}

export function similarKeys({ task, inputs = {}, limits, machine }: TaskSpec): [SimilarSource, number][] {
  const { user, account: _account, ...others } = inputs;
  const stem = task.replace(NUMBER, "#");
  const limit = limits?.seconds?.toString();
  const job = {
    stem: stem === task ? undefined : stem,
    user: user?.toString(),
    limit,
    request: `${limit}\0${workHash({ inputs })}\0${machine?.vcpus}`,
    shape: `${limit}\0${workHash({ inputs: others })}\0${machine?.vcpus}`,
  };
  return Object.entries(SOURCES).flatMap(([source, textOf], index) => {
    const text = textOf(job);
    return text ? [[source as SimilarSource, hashText(text, 16 + index)]] : [];
  });
}

/** Answers from the closest source, if such answers have been good enough in this workflow. */
export function answerFromSimilar(record: SimilarRecord, timelines: Timelines, spec: TaskSpec, beforeMs: number) {
  const errors = Object.values(record).flatMap((trials) => trials.errors);
  const isBatchJob = spec.inputs?.user !== undefined;
  // A person's jobs resemble one another, unless the record says otherwise. A pipeline's tasks do not, unless it says so.
  const isHelpful = isBatchJob
    ? errors.length < P.minTrials || median(errors) <= Math.log(P.maxErrorFactor)
    : errors.length >= P.minTrials && mean(errors) <= Math.log(P.maxErrorFactor);
  const guess = isHelpful ? guessFor(timelines, spec, beforeMs) : undefined;
  if (!guess || errors.length === 0) return undefined;
  const { centre, spread, source, task, longestSeconds } = guess;
  const own = record[source]?.scores ?? [];
  const scores = own.length >= 4 * P.minTrials ? own : Object.values(record).flatMap((trials) => trials.scores);
  const calibration = scores.length < P.minTrials ? UNINFORMED : calibrate(scores);
  const seconds: Estimate = { offset: OFFSET_SECONDS, centre, below: spread, above: spread, calibration, doubt: 0 };
  return { seconds, source, task, longestSeconds, jobs: Math.min(guess.jobs, scores.length) };
}

/** Scores the answer that a job with a new name would have had, whether or not it was given. */
export function learnFromSimilar(
  record: SimilarRecord,
  timelines: Timelines,
  spec: TaskSpec,
  beforeMs: number,
  seconds: number,
) {
  const guess = guessFor(timelines, spec, beforeMs);
  if (!guess) return;
  const error = toLog(seconds, OFFSET_SECONDS) - guess.centre;
  const { errors, scores } = (record[guess.source] ??= { errors: [], scores: [] });
  pushLatest(errors, Math.abs(error), 2 * P.depth);
  pushLatest(scores, error / guess.spread, 2 * P.depth);
}

const WEIGHT_BY_AGE = Array.from({ length: P.depth }, (_, age) => (age + 1) ** -P.ageDecay);

/** The weighted median of the closest source's jobs. The next source has a small say, which matters while those are few. */
function guessFor(timelines: Timelines, spec: TaskSpec, beforeMs: number): Guess | undefined {
  const found = similarKeys(spec)
    .map(([source, key]) => ({ source, jobs: timelines.latest(key, beforeMs, P.depth).reverse() }))
    .filter(({ jobs }) => jobs.length > 0);
  const [closest] = found;
  if (!closest) return undefined;
  const next = found.find(({ jobs }) => jobs.length > closest.jobs.length)?.jobs ?? [];
  const weighted = (jobs: number[], factor: number) =>
    jobs.map((run, age) => ({
      log: toLog(timelines.runs.field(run, AT.seconds), OFFSET_SECONDS),
      weight: factor * WEIGHT_BY_AGE[age]!,
    }));
  const own = weighted(closest.jobs, 1);
  const pool = [...own, ...weighted(next, P.nextSourceWeight / sum(WEIGHT_BY_AGE.slice(0, next.length)))];
  const total = sum(pool.map(({ weight }) => weight));
  let left = total / 2;
  const centre = pool.sort((a, b) => a.log - b.log).find(({ weight }) => (left -= weight) <= 0)!.log;
  return {
    source: closest.source,
    centre,
    spread: (sum(pool.map(({ log, weight }) => weight * Math.abs(log - centre))) + P.priorSpread) / total,
    task: timelines.runs.taskOf(closest.jobs[0]!),
    jobs: own.length,
    longestSeconds: fromLog(largestOf(own.map(({ log }) => log)), OFFSET_SECONDS),
  };
}
