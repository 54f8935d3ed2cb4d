import type { QueueList, Wait, WaitRequest } from "@runcast/contract";
import { type Distribution, groupBy, median, quantilesOf } from "@runcast/model";
import { Cluster, nameOf } from "./cluster.ts";
import { Surroundings } from "./columns.ts";
import { bySubmission, type Job, type JobSpec, jobOf, keyOf, STEP, specOf } from "./job.ts";
import { byRule, type WaitModel } from "./model.ts";

const STALE_AFTER_MS = 86_400_000;
const TYPICAL_JOBS = 100;

/** Every cluster's jobs and model, and the answers that follow from them. */
export class Queues {
  readonly clusters = new Map<string, Cluster>();
  readonly models = new Map<string, WaitModel>();
  readonly #jobs = new Map<string, Job>();
  /** The last job of each workflow and of each task type, which stands in for what a request leaves out. */
  readonly #lastJobs = new Map<string, Job>();

  get size(): number {
    return this.#jobs.size;
  }

  jobs(): Iterable<Job> {
    return this.#jobs.values();
  }

  /** Takes the place of an earlier job with its key. */
  set(job: Job): void {
    const earlier = this.#jobs.get(job.key);
    if (earlier && (earlier.cluster !== job.cluster || earlier.jobId !== job.jobId))
      this.clusters.get(earlier.cluster)!.delete(earlier);
    this.#jobs.set(job.key, job);
    if (!this.clusters.has(job.cluster)) this.clusters.set(job.cluster, new Cluster());
    this.clusters.get(job.cluster)!.set(job);
    for (const kind of kindsOf(job)) {
      const last = this.#lastJobs.get(kind);
      if (!last || bySubmission(last, job) <= 0) this.#lastJobs.set(kind, job);
    }
  }

  /** The seconds from now until a task starts. Undefined where nothing is known. */
  waitOf(request: WaitRequest, nowMs: number): Distribution | undefined {
    return this.#estimate(this.#jobFor(request, nowMs), nowMs).seconds;
  }

  answer(request: WaitRequest, nowMs: number): Wait {
    const job = this.#jobFor(request, nowMs);
    const { seconds, basis, jobsAhead, warnings } = this.#estimate(job, nowMs);
    const quantiles = seconds && quantilesOf(seconds);
    return {
      id: request.id,
      waitSeconds: quantiles?.p50 ?? null,
      quantiles,
      basis,
      at: new Date(nowMs).toISOString(),
      queue: { cluster: job.cluster, partition: job.partition },
      jobsAhead,
      warnings,
    };
  }

  list(nowMs: number, only?: string): QueueList {
    const clusters = [...this.clusters].filter(([name]) => name === (only ?? name));
    const queues = clusters.flatMap(([name, cluster]) =>
      Array.from(
        groupBy(cluster.jobs().sort(bySubmission), (job) => job.partition),
        ([partition, jobs]) => {
          const countAt = (step: number) =>
            jobs.filter((job) => job.step === step && !cluster.isLost(job, nowMs)).length;
          const latest = jobs.slice(-TYPICAL_JOBS);
          const typical = (field: "cpus" | "limitSeconds" | "memoryBytes") =>
            median(latest.map((job) => job[field]).filter(Number.isFinite)) || undefined;
          const typicalJob = { cpus: typical("cpus") ?? 1, limitSeconds: typical("limitSeconds") };
          const spec = { workflow: "", cluster: name, partition, ...typicalJob, memoryBytes: typical("memoryBytes") };
          const { seconds } = this.#estimate(submitted(spec, nowMs), nowMs);
          return {
            cluster: name,
            partition,
            waiting: countAt(STEP.queued),
            running: countAt(STEP.running),
            lastHeardAt: new Date(cluster.latestMs).toISOString(),
            typicalJob,
            quantiles: seconds && quantilesOf(seconds),
            score: this.models.get(name)?.facts.partitions.find((each) => each.name === partition)?.score,
          };
        },
      ),
    );
    return {
      queues: queues.sort((a, b) => a.cluster.localeCompare(b.cluster) || a.partition.localeCompare(b.partition)),
    };
  }

  #estimate(job: Job, nowMs: number): Pick<Wait, "basis" | "jobsAhead" | "warnings"> & { seconds?: Distribution } {
    if (job.step >= STEP.running) return { basis: "started", seconds: { quantile: () => 0 } };
    const cluster = this.clusters.get(job.cluster);
    if (!cluster) return { basis: "none" };
    if (job.step === STEP.left) return { basis: "none", warnings: ["cancelled: it left the queue without starting"] };
    const around = new Surroundings(job, cluster, nowMs);
    const { ahead: jobsAhead, starts } = around.partition;
    const modelled = this.models.get(job.cluster)?.predict(around);
    if (!modelled && starts.length === 0) return { basis: "none", jobsAhead };
    const isStale = nowMs - cluster.latestMs > STALE_AFTER_MS;
    return {
      seconds: modelled ?? byRule(around),
      basis: modelled ? "model" : "history",
      jobsAhead,
      warnings: isStale ? [`stale-queue: last heard of at ${new Date(cluster.latestMs).toISOString()}`] : undefined,
    };
  }

  /** The job that the request names, or else one that is submitted now. */
  #jobFor(request: WaitRequest, nowMs: number): Job {
    const spec = specOf(request);
    const own = request.id === undefined ? undefined : this.#jobs.get(keyOf({ ...spec, id: request.id }));
    if (own) return this.clusters.get(own.cluster)!.find(nameOf(own))!;
    const [last, lastOfType] = kindsOf(spec).map((kind) => this.#lastJobs.get(kind));
    const like = lastOfType ?? (last && { cluster: last.cluster, partition: last.partition, user: last.user });
    const isThere = spec.cluster === undefined || spec.cluster === like?.cluster;
    const cluster = spec.cluster ?? this.#clusterWith(spec.partition, like?.cluster);
    const job = submitted({ ...(isThere ? like : {}), ...spec, cluster }, nowMs);
    return (spec.jobId !== undefined && this.clusters.get(job.cluster)?.find(spec.jobId)) || job;
  }

  /** For a request that names no cluster: its workflow's, unless just one other has the partition and that has not. */
  #clusterWith(partition: string | undefined, usual: string | undefined): string | undefined {
    if (partition === undefined) return usual;
    const holders = [...this.clusters].filter(([, { partitions }]) => partitions.has(partition));
    return holders.length === 1 ? holders[0]![0] : usual;
  }
}

const kindsOf = ({ workflow, task }: JobSpec) => [JSON.stringify([workflow]), JSON.stringify([workflow, task])];

function submitted(spec: JobSpec, nowMs: number): Job {
  return jobOf({ ...spec, id: "", step: STEP.queued, queuedAtMs: nowMs, startedAtMs: undefined, endedAtMs: undefined });
}
