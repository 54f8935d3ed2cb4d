import type { Cluster } from "./cluster.ts";
import { bySubmission, type Job } from "./job.ts";

/** Waits are compared as log(wait + a minute), since nobody minds whether a job waits one second or ten. */
const OFFSET_SECONDS = 60;
export const toLog = (seconds: number) => Math.log(seconds + OFFSET_SECONDS);
export const fromLog = (log: number) => Math.max(0, Math.exp(log) - OFFSET_SECONDS);

/** Each group's latest starts are looked for among the cluster's latest. */
const STARTS_PER_GROUP = 10;
export const STARTS_SEARCHED = 1_000;
const DAY_SECONDS = 86_400;

/** Some of the jobs in a partition, as one job sees them. */
export class Group {
  ahead = 0;
  oldestAgeSeconds = 0;
  newestAgeSeconds = Number.NaN;
  /** The age of its oldest job that its latest start did not overtake. One that is passed by shows no jam. */
  blockedSeconds = 0;
  busyCpus = 0;
  /** Its latest starts, newest first. */
  readonly starts: Job[] = [];

  get meanLogWait(): number {
    return this.starts.reduce((sum, job) => sum + logWaitOf(job), 0) / this.starts.length;
  }

  /** How long the jobs ahead would take to start, at the group's latest pace. NaN if none has started. */
  drainSeconds(nowMs: number): number {
    const { ahead, starts } = this;
    return (ahead * (nowMs - (starts.at(-1)?.startedAtMs ?? Number.NaN))) / (1000 * starts.length);
  }

  columns(nowMs: number): number[] {
    const { ahead, starts } = this;
    const secondsSince = (job?: Job) => (job ? (nowMs - job.startedAtMs) / 1000 : Number.NaN);
    const lastLogWait = starts[0] ? logWaitOf(starts[0]) : Number.NaN;
    const waiting = [ahead, this.oldestAgeSeconds, this.newestAgeSeconds, this.drainSeconds(nowMs)];
    return [...waiting, this.busyCpus, lastLogWait, this.meanLogWait, secondsSince(starts[0])];
  }
}

/** The queue around one job at one moment. */
export class Surroundings {
  readonly partition = new Group();
  readonly sameUser = new Group();
  /** In CPUs and in time limit. */
  readonly noLarger = new Group();
  /** Within a factor of two in both. */
  readonly similarSize = new Group();
  readonly sameShape = new Group();
  readonly job: Job;
  readonly #nowMs: number;
  #clusterBusyCpus = 0;

  constructor(job: Job, cluster: Cluster, nowMs: number) {
    this.job = job;
    this.#nowMs = nowMs;
    const { started } = cluster;
    for (let at = started.length - 1; at >= Math.max(0, started.length - STARTS_SEARCHED); at--)
      this.#inGroupsOf(started[at]!, countStart);
    const countWaiting = (group: Group, other: Job) => {
      group.newestAgeSeconds = (nowMs - other.queuedAtMs) / 1000;
      if (group.ahead++ === 0) group.oldestAgeSeconds = group.newestAgeSeconds;
      if (other.queuedAtMs >= (group.starts[0]?.queuedAtMs ?? 0)) group.blockedSeconds ||= group.newestAgeSeconds;
    };
    for (const other of cluster.waiting) {
      if (bySubmission(other, job) >= 0) break;
      if (!cluster.isLost(other, nowMs)) this.#inGroupsOf(other, countWaiting);
    }
    for (const other of cluster.running) {
      if (cluster.isLost(other, nowMs)) continue;
      this.#clusterBusyCpus += other.cpus;
      this.#inGroupsOf(other, countRunning);
    }
  }

  get ageSeconds(): number {
    return Math.max(0, this.#nowMs - this.job.queuedAtMs) / 1000;
  }

  /** The forest's row. Its first column is a label, the partition's code, and the others are numbers. */
  row(partitionCode: number): Float64Array {
    const { cpus, limitSeconds, memoryBytes } = this.job;
    const nowSeconds = this.#nowMs / 1000;
    const groups = [this.partition, this.sameUser, this.noLarger, this.similarSize, this.sameShape];
    return new Float64Array([
      partitionCode,
      this.ageSeconds,
      cpus,
      limitSeconds,
      cpus * limitSeconds,
      memoryBytes,
      nowSeconds % DAY_SECONDS,
      nowSeconds % (7 * DAY_SECONDS),
      this.partition.busyCpus + cpus,
      this.#clusterBusyCpus + cpus,
      ...groups.flatMap((group) => group.columns(this.#nowMs)),
    ]);
  }

  #inGroupsOf(other: Job, count: (group: Group, other: Job) => void): void {
    const { partition, user, cpus, limitSeconds } = this.job;
    if (other.partition !== partition) return;
    const size = other.cpus / cpus;
    const length = other.limitSeconds / limitSeconds || 1;
    count(this.partition, other);
    if (size <= 1 && length <= 1) count(this.noLarger, other);
    if (size >= 0.5 && size <= 2 && length >= 0.5 && length <= 2) count(this.similarSize, other);
    if (other.user !== user) return;
    count(this.sameUser, other);
    if (size === 1 && length === 1) count(this.sameShape, other);
  }
}

function countRunning(group: Group, job: Job): void {
  group.busyCpus += job.cpus;
}

function countStart({ starts }: Group, job: Job): void {
  if (starts.length < STARTS_PER_GROUP) starts.push(job);
}

const logWaitOf = ({ queuedAtMs, startedAtMs }: Job) => toLog((startedAtMs - queuedAtMs) / 1000);
