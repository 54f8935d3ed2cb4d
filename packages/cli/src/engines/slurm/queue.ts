import { parseArgs } from "node:util";
import type { RuncastClient } from "@runcast/client";
import type { TaskEvent } from "@runcast/contract";
import type { ListedJob, NamingRules } from "@runcast/importers";
import { listJobs } from "./commands.ts";

export const BATCH_JOBS = 1_000;

const text = { type: "string" } as const;
/** The options by which both sacct and squeue select jobs. */
const SHARED_OPTIONS = {
  accounts: { ...text, short: "A", squeue: "account" },
  account: { ...text, squeue: "account" },
  clusters: { ...text, short: "M", squeue: "clusters" },
  jobs: { ...text, short: "j", squeue: "jobs" },
  name: { ...text, squeue: "name" },
  partition: { ...text, short: "r", squeue: "partition" },
  qos: { ...text, short: "q", squeue: "qos" },
  user: { ...text, short: "u", squeue: "user" },
};

/** squeue's options for the same jobs, or `undefined` if it has none: it would then report jobs that never end. */
export function squeueSelection(sacctOptions: string[]): string[] | undefined {
  const { values, positionals } = parseArgs({ args: sacctOptions, options: SHARED_OPTIONS, strict: false });
  const selection = Object.entries(SHARED_OPTIONS).flatMap(([name, { squeue }]) =>
    typeof values[name] === "string" ? `--${squeue}=${values[name]}` : [],
  );
  return positionals.length === 0 && selection.length === Object.keys(values).length ? selection : undefined;
}

/** Follows squeue from pass to pass, and reports what has changed. */
export class QueueWatch {
  /** The comments of the jobs that sacct is yet to report, for a cluster whose accounting does not store them. */
  readonly comments = new Map<string, string>();
  readonly #selection: string[];
  readonly #naming: NamingRules;
  #jobs: ListedJob[] = [];
  /** By job, the latest event that Runcast has stored. */
  #reported = new Map<string, TaskEvent>();

  constructor(selection: string[], naming: NamingRules) {
    [this.#selection, this.#naming] = [selection, naming];
  }

  async look(): Promise<void> {
    this.#jobs = await listJobs(this.#selection, this.#naming);
    for (const { jobId, comment } of this.#jobs) if (comment) this.comments.set(jobId, comment);
  }

  /** For when sacct's report has been stored. */
  forgetUnlistedComments(): void {
    const listed = new Set(this.#jobs.map(({ jobId }) => jobId));
    for (const jobId of this.comments.keys()) if (!listed.has(jobId)) this.comments.delete(jobId);
  }

  /** Sends the changes up to the latest look, and says how the queue stands. */
  async report(client: RuncastClient): Promise<string> {
    const states = new Map(this.#jobs.map(({ jobId, state }) => [jobId, state]));
    const reported = new Map([...this.#reported].filter(([jobId]) => states.has(jobId)));
    const changes: TaskEvent[] = [];
    // sacct has no record of these ends of a wait: a job is held again, or an array's task is gone from the list.
    for (const [jobId, last] of this.#reported) {
      const hasLeft = states.has(jobId) ? states.get(jobId) === "held" : jobId.includes("_");
      if (last.status !== "queued" || !hasLeft) continue;
      changes.push({ ...oneWaitOf(last), status: "cancelled", finishedAt: new Date().toISOString() });
      if (states.has(jobId)) reported.set(jobId, changes.at(-1)!);
    }
    for (const { jobId, state, event } of this.#jobs) {
      const last = reported.get(jobId);
      if (!event || state === "held" || (last?.id === event.id && last.status === event.status)) continue;
      changes.push(last?.status === "cancelled" && state === "waiting" ? oneWaitOf(event) : event);
      reported.set(jobId, event);
    }
    changes.sort((a, b) => latestMs(a) - latestMs(b));
    for (let at = 0; at < changes.length; at += BATCH_JOBS) {
      const { rejected } = await client.publish(changes.slice(at, at + BATCH_JOBS));
      if (rejected[0])
        console.error(`runcast: ${rejected.length} of squeue's jobs were rejected: ${rejected[0].reason}`);
    }
    this.#reported = reported;
    const count = (wanted: ListedJob["state"]) => this.#jobs.filter(({ state }) => state === wanted).length;
    return `${count("waiting")} waiting, ${count("running")} running, ${count("held")} held`;
  }
}

/** An id is queued and ends only once, while a job that is held and released waits more than once. */
function oneWaitOf(event: TaskEvent): TaskEvent {
  return { ...event, id: `${event.id}/${event.submittedAt}`, queueOnly: true };
}

function latestMs({ finishedAt, startedAt, submittedAt }: TaskEvent): number {
  return Date.parse(finishedAt ?? startedAt ?? submittedAt ?? "");
}
