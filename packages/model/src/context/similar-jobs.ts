import type { TaskSpec } from "@runcast/contract";
import { workHash } from "../features/features.ts";
import { calibrate } from "../intervals/calibration.ts";
import type { Estimate } from "../intervals/estimate.ts";
import { pushLatest } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { toLog } from "../numbers/log-scale.ts";
import { mean, median } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { AT } from "./finished-runs.ts";
import type { Timelines } from "./timelines.ts";

const P = PARAMETERS.similar;
/** Batch systems count whole seconds, and many jobs take none. */
const OFFSET_SECONDS = 1;

/** What a job may have in common with jobs of other names, closest first. Undefined where the job does not say. */
const SOURCES = {
  "numbered-name-and-request": (job) => job.stem && `${job.stem}\0${job.request}`,
  "numbered-name": (job) => job.stem && `${job.stem}\0${job.user}`,
  "user-and-request": (job) => job.user && job.request,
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
  task: string;
}

export function similarKeys({ task, inputs = {}, limits, machine }: TaskSpec): [SimilarSource, number][] {
  const { user, account: _account, ...others } = inputs;
  const stem = task.replace(/\d+/g, "#");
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

/** Answers from the closest source that has been good enough in this workflow, if there is one. */
export function answerFromSimilar(record: SimilarRecord, timelines: Timelines, spec: TaskSpec, beforeMs: number) {
  const all = Object.values(record).flatMap(({ errors }) => errors);
  if (all.length < P.minTrials || mean(all) > Math.log(P.maxErrorFactor)) return undefined;
  const guess = guessFor(timelines, spec, beforeMs);
  if (!guess) return undefined;
  const own = record[guess.source]?.scores ?? [];
  const scores = own.length >= P.minOwnScores ? own : Object.values(record).flatMap((each) => each.scores);
  const { centre, spread, source, task } = guess;
  const seconds: Estimate = {
    offset: OFFSET_SECONDS,
    centre,
    below: spread,
    above: spread,
    calibration: calibrate(scores),
  };
  return { seconds, source, task };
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
  pushLatest(errors, Math.abs(error), P.keptErrors);
  pushLatest(scores, error / guess.spread, P.keptErrors);
}

function guessFor(timelines: Timelines, spec: TaskSpec, beforeMs: number): Guess | undefined {
  for (const [source, key] of similarKeys(spec)) {
    const jobs = timelines.latest(key, beforeMs, P.depth);
    if (jobs.length === 0) continue;
    const logs = jobs.map((run) => toLog(timelines.runs.field(run, AT.seconds), OFFSET_SECONDS));
    const centre = median(logs);
    const spread = mean(logs.map((log) => Math.abs(log - centre))) + P.spreadFloor + 1 / logs.length;
    return { source, centre, spread, task: timelines.runs.taskOf(jobs.at(-1)!) };
  }
  return undefined;
}
