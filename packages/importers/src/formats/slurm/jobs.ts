import { ExternalSort } from "../../external-sort.ts";
import type { Fields } from "../../values/fields.ts";
import type { EventOutcome, ImportContext, Outcome } from "../format.ts";
import { jobNameOf } from "../nextflow/jobs.ts";
import { attempt } from "../rows.ts";
import { jobEvent, jobIdOf } from "./job.ts";
import type { Step } from "./steps.ts";

/**
 * Turns jobs into outcomes. Nextflow's wait until every file is read, since `nf-RNASEQ_ALIGN` does not show where the
 * process's name had its colons, and a trace may.
 */
export class SlurmJobs {
  readonly #context: ImportContext;
  readonly #nextflowJobs = new ExternalSort<[jobId: string, EventOutcome]>();
  #hasNextflowJobs = false;

  constructor(context: ImportContext) {
    this.#context = context;
  }

  *add(path: string, line: number, job: Fields, steps: Step[]): Iterable<Outcome> {
    let identity: string | undefined;
    const outcome = attempt(path, line, () => {
      const event = jobEvent(job, steps, this.#context);
      // The attempts of a requeued job can share all that their id is made of.
      identity = String(job.time("Start")?.wallClockMs ?? event.durationSeconds);
      return event;
    });
    outcome.identity = identity;
    const { event } = outcome;
    if (event) outcome.mergeKey = `slurm ${jobIdOf(job)} ${job.text("JobName")}`;
    if (!event || !job.text("JobName")?.startsWith("nf-") || this.#isNamedByRule(event.task)) return yield outcome;
    this.#nextflowJobs.add(0, [jobIdOf(job) ?? "", { ...outcome, event }]);
    this.#hasNextflowJobs = true;
  }

  async *finish(): AsyncIterable<Outcome> {
    if (!this.#hasNextflowJobs) return;
    const { nextflowJobs, options } = this.#context;
    for (const task of (await options.knownTasks?.()) ?? []) nextflowJobs.addProcess(task);
    for (const [jobId, outcome] of this.#nextflowJobs.drain()) {
      const { path, line, event } = outcome;
      const task = this.#processOf(event.task);
      yield nextflowJobs.isTraced(jobNameOf(task), jobId)
        ? { path, line, isRepeat: true }
        : { ...outcome, event: { ...event, task } };
    }
  }

  #processOf(jobName: string): string {
    if (!/^nf-\w+$/.test(jobName)) return jobName;
    const process = this.#context.nextflowJobs.processOf(jobName);
    if (!process && jobName.includes("_")) {
      this.#context.note(
        "Nextflow's jobs have _ where a process's name has a colon; import a trace first, or with them",
      );
    }
    return process ?? jobName.slice("nf-".length);
  }

  /** A user's rule for the name that Slurm shows comes first. */
  #isNamedByRule(jobName: string): boolean {
    const { ignore = [], rename = [] } = this.#context.options.naming ?? {};
    return [...ignore, ...rename.map(({ match }) => match)].some((pattern) => pattern.test(jobName));
  }
}
