import { byKey, bySubmission, type Job, leftQueueAtMs, STEP } from "./job.ts";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** How far an engine's times for a job may be from the scheduler's. Slurm holds a requeued job for twice as long. */
const CLOCK_SLACK_MS = MINUTE_MS;
const OVERTAKEN_BY_MS = 60 * MINUTE_MS;
const LOST_AFTER_MS = 30 * DAY_MS;

const byStart = (a: Job, b: Job) => a.startedAtMs - b.startedAtMs || bySubmission(a, b);

/** One cluster's jobs. It depends only on which jobs it was given, and not on their order. */
export class Cluster {
  /** In order of submission. */
  readonly waiting: Job[] = [];
  /** In order of their start. */
  readonly started: Job[] = [];
  readonly running = new Set<Job>();
  readonly partitions = new Set<string>();
  /** The latest submission, start or end. */
  latestMs = 0;
  /** By the scheduler's job id, or else by key: all that was reported, and the attempts that this comes to. */
  readonly #reported = new Map<string, { reports: Job[]; attempts: Job[] }>();
  /** By shape: when the last job that has started was queued. */
  readonly #servedThroughMs = new Map<string, number>();

  /** Takes the place of an earlier job with its key. */
  set(job: Job): void {
    const reports = [job, ...(this.#reported.get(nameOf(job))?.reports.filter(({ key }) => key !== job.key) ?? [])];
    this.#replace(nameOf(job), reports);
    this.partitions.add(job.partition);
    const { queuedAtMs, startedAtMs, endedAtMs } = job;
    this.latestMs = Math.max(this.latestMs, ...[queuedAtMs, startedAtMs, endedAtMs].filter(Number.isFinite));
    if (startedAtMs < Infinity)
      this.#servedThroughMs.set(job.shape, Math.max(queuedAtMs, this.#servedThroughMs.get(job.shape) ?? 0));
  }

  delete(job: Job): void {
    const reports = this.#reported.get(nameOf(job))?.reports ?? [];
    this.#replace(
      nameOf(job),
      reports.filter(({ key }) => key !== job.key),
    );
  }

  /** Each attempt once, however many sources reported it. */
  jobs(): Job[] {
    return [...this.#reported.values()].flatMap(({ attempts }) => attempts);
  }

  /** The latest attempt of a job. */
  find(name: string): Job | undefined {
    return this.#reported.get(name)?.attempts.toSorted(bySubmission).at(-1);
  }

  /** Whether its next step is so overdue that it will never be reported, as when an engine was killed. */
  isLost(job: Job, nowMs: number): boolean {
    if (job.step === STEP.running) return nowMs - job.startedAtMs > (2000 * job.limitSeconds || LOST_AFTER_MS);
    if (job.step !== STEP.queued) return false;
    const isOvertaken = (this.#servedThroughMs.get(job.shape) ?? 0) > job.queuedAtMs + OVERTAKEN_BY_MS;
    return isOvertaken || nowMs - job.queuedAtMs > LOST_AFTER_MS;
  }

  #replace(name: string, reports: Job[]): void {
    for (const job of this.#reported.get(name)?.attempts ?? []) {
      if (job.step === STEP.queued) this.waiting.splice(placeOf(job, this.waiting, bySubmission), 1);
      if (job.step >= STEP.running) this.started.splice(placeOf(job, this.started, byStart), 1);
      this.running.delete(job);
    }
    const attempts = attemptsAmong(reports);
    for (const job of attempts) {
      if (job.step === STEP.queued) this.waiting.splice(placeOf(job, this.waiting, bySubmission), 0, job);
      if (job.step >= STEP.running) this.started.splice(placeOf(job, this.started, byStart), 0, job);
      if (job.step === STEP.running) this.running.add(job);
    }
    this.#reported.set(name, { reports, attempts });
  }
}

export const nameOf = ({ jobId, key }: Job) => jobId ?? key;

/** Reports of one job id whose waits overlap are of one attempt, and the one that has come furthest stands for it. */
function attemptsAmong(reports: Job[]): Job[] {
  const follows = (later: Job, earlier: Job) => later.queuedAtMs > leftQueueAtMs(earlier) + CLOCK_SLACK_MS;
  const attempts: Job[] = [];
  for (const job of reports.sort((a, b) => b.step - a.step || byKey(a, b)))
    if (attempts.every((other) => follows(job, other) || follows(other, job))) attempts.push(job);
  return attempts;
}

/** The first place in a sorted list whose job does not come before this one. */
function placeOf(job: Job, sorted: Job[], compare: (a: Job, b: Job) => number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compare(sorted[middle]!, job) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
