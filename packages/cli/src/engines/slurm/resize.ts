import { userInfo } from "node:os";
import type { RuncastClient } from "@runcast/client";
import type { ResizeInput } from "@runcast/contract";
import { type NamingRules, withDecision } from "@runcast/importers";
import { type Allowance, allowanceOf } from "./cluster.ts";
import { listJobs, slurmOutput } from "./commands.ts";
import { BATCH_JOBS } from "./queue.ts";
import {
  type Candidate,
  candidateOf,
  changesFor,
  isEmpty,
  isRaise,
  type Limits,
  type Plan,
  planOf,
  RESOURCES,
  settingsOf,
  withinAllowance,
} from "./resize-plan.ts";

/** Each is a call to the controller. The jobs come in the order of their priority, so the rest can wait a pass. */
const MAX_UPDATES_PER_PASS = 500;
/** Few, so that a change is in the record before its job has ended. */
const RECORDED_AT_ONCE = 20;

export interface ResizeOptions {
  selection: string[];
  naming: NamingRules;
  risk?: number;
  logsOnly: boolean;
}

/** Asks again for the caller's waiting jobs that opted in, and changes their limits. */
export class Resizer {
  readonly #client: RuncastClient;
  readonly #options: ResizeOptions;
  readonly #user = userInfo().username;
  /** Changes that Slurm has made, and that the record of decisions has yet to take. */
  #unrecorded: ResizeInput[] = [];
  /** For one pass, by partition and QOS. */
  readonly #allowances = new Map<string, Promise<Allowance>>();
  /** By job, the change that Slurm refused, which is not tried again. */
  #refused = new Map<string, string>();

  constructor(client: RuncastClient, options: ResizeOptions) {
    [this.#client, this.#options] = [client, options];
  }

  async pass(): Promise<void> {
    await this.#record();
    const { selection, naming, risk, logsOnly } = this.#options;
    // The pass's first look may be long ago, if there was much history to send.
    const jobs = await listJobs([...selection, `--user=${this.#user}`, "--states=PENDING", "--sort=-p,i"], naming);
    const candidates = jobs.flatMap((job) => candidateOf(job, risk) ?? []);
    const listed = new Set(jobs.map(({ jobId }) => jobId));
    this.#refused = new Map([...this.#refused].filter(([jobId]) => listed.has(jobId)));
    this.#allowances.clear();

    let updates = 0;
    for (let at = 0; at < candidates.length && updates < MAX_UPDATES_PER_PASS; at += BATCH_JOBS) {
      const batch = candidates.slice(at, at + BATCH_JOBS);
      const answers = await this.#client.callMany(
        "limits",
        batch.map(({ request }) => request),
      );
      for (const [index, candidate] of batch.entries()) {
        const plan = updates < MAX_UPDATES_PER_PASS && planOf(candidate, answers[index]!, logsOnly);
        if (plan && (await this.#carryOut(candidate, plan))) updates += 1;
        if (this.#unrecorded.length >= RECORDED_AT_ONCE) await this.#record();
      }
    }
    await this.#record();
  }

  /** Whether Slurm was called. One job's trouble does not stop the others. */
  async #carryOut(candidate: Candidate, { changes: wanted, advice }: Plan): Promise<boolean> {
    const { job, limits, own } = candidate;
    const key = JSON.stringify(wanted);
    if (this.#refused.get(job.jobId) === key) return false;
    try {
      const isBounded = isRaise(wanted, limits);
      const allowed = isBounded ? withinAllowance(wanted, candidate, await this.#allowanceOf(candidate)) : wanted;
      if (isBounded && isEmpty(allowed)) return false;
      const changes = await this.#update(candidate, { changes: allowed, advice });
      if (!changes) return true;
      this.#unrecorded.push({
        ...candidate.request,
        id: candidate.id,
        ownLimits: own,
        limits: { ...limits, ...changes },
        advice,
      });
      const shown = isEmpty(changes) ? { ...limits, ...changesFor(candidate, limits, advice) } : changes;
      console.log(
        `job ${job.jobId}: ${isEmpty(changes) ? "would set" : "set"} ${settingsOf(shown, job.memoryForm).join(" ")}`,
      );
    } catch (error) {
      console.error(`runcast: job ${job.jobId} is left as it is: ${(error as Error).message}`);
    }
    return true;
  }

  /** The changes that Slurm made, or `undefined` if the job had left the queue before any. */
  async #update(candidate: Candidate, plan: Plan): Promise<Limits | undefined> {
    const { job, limits, stated } = candidate;
    const update = (...settings: string[]) => slurmOutput("scontrol", ["update", `JobId=${job.jobId}`, ...settings]);
    const commentFor = (changes: Limits) =>
      withDecision(job.comment, { own: candidate.own, set: { ...stated.set, ...changes }, advice: plan.advice });
    try {
      const comment = commentFor(plan.changes);
      if (!comment) throw new Error("its comment has no room to remember its own limits");
      await update(...settingsOf(plan.changes, job.memoryForm), `Comment=${comment}`);
      return plan.changes;
    } catch (error) {
      // Slurm applies what it can of an update: a job that has just started takes the time and comment, but no memory.
      const [now] = await listJobs([`--jobs=${job.jobId}`], this.#options.naming);
      if (!now?.event) return undefined;
      const made: Limits = {};
      for (const resource of RESOURCES) {
        const amount = plan.changes[resource];
        if (amount && amount !== limits[resource] && now.event.limits?.[resource] === amount) made[resource] = amount;
      }
      if (now.comment !== job.comment || !isEmpty(made)) {
        await update(`Comment=${(!isEmpty(made) && commentFor(made)) || job.comment}`);
      }
      if (!isEmpty(made)) return made;
      if (now.state === "running") return undefined;
      this.#refused.set(job.jobId, JSON.stringify(plan.changes));
      throw error;
    }
  }

  #allowanceOf({ job }: Candidate): Promise<Allowance> {
    const { partition, qos } = job.event?.inputs ?? {};
    const placement = { user: this.#user, partition: partition?.toString(), qos: qos?.toString() };
    const key = JSON.stringify(placement);
    if (!this.#allowances.has(key)) this.#allowances.set(key, allowanceOf(placement));
    return this.#allowances.get(key)!;
  }

  async #record(): Promise<void> {
    if (this.#unrecorded.length > 0) await this.#client.post("/v1/resizes", this.#unrecorded, { scope: "report" });
    this.#unrecorded = [];
  }
}
