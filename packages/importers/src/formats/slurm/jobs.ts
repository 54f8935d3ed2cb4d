import { ExternalSort } from "../../external-sort.ts";
import type { Fields } from "../../values/fields.ts";
import type { EventOutcome, ImportContext, Outcome } from "../format.ts";
import { batchJobOf } from "../nextflow/jobs.ts";
import { attempt } from "../rows.ts";
import { commentOf, readComment } from "./comment.ts";
import { jobEvent, jobIdOf, queueEvent } from "./job.ts";
import { isEngineJob } from "./names.ts";
import type { Step } from "./steps.ts";

/**
 * Turns jobs into outcomes. Nextflow's wait until every file is read, since `nf-RNASEQ_ALIGN` does not show where the
 * process's name had its colons, and a trace may.
 */
export class SlurmJobs {
  readonly #context: ImportContext;
  readonly #nextflowJobs = new ExternalSort<EventOutcome>();
  #hasNextflowJobs = false;

  constructor(context: ImportContext) {
    this.#context = context;
  }

  /**
   * An engine measures its tasks better than Slurm does, and reports them in a workflow that Slurm does not know. So a
   * sync learns an engine's job as a task only where the user names the workflow, and never if the engine reports it.
   */
  *add(path: string, line: number, row: Fields, steps: Step[]): Iterable<Outcome> {
    const { slurmSync, naming } = this.#context.options;
    const seenComment = row.text("Comment") ?? slurmSync?.comments.get(row.text("JobID") ?? "");
    const job = seenComment ? row.with({ Comment: seenComment }) : row;
    const { isReported, names } = readComment(commentOf(job));
    if (isReported || (slurmSync && isEngineJob(job))) {
      const outcome = attempt(path, line, () => queueEvent(job));
      yield outcome;
      const isTask = !isReported && (naming?.workflow ?? names.workflow) !== undefined;
      if (!isTask || !outcome.event) return;
    }
    yield* this.#addTask(path, line, job, steps);
  }

  *#addTask(path: string, line: number, job: Fields, steps: Step[]): Iterable<Outcome> {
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
    const jobName = job.text("JobName") ?? "";
    if (!event || !jobName.startsWith("nf-")) return yield outcome;
    event.batchJob = batchJobOf(jobName.split("_(", 1)[0]!, jobIdOf(job), "scheduler");
    if (this.#isNamedByRule(event.task)) return yield outcome;
    this.#nextflowJobs.add(0, { ...outcome, event });
    this.#hasNextflowJobs = true;
  }

  async *finish(): AsyncIterable<Outcome> {
    if (!this.#hasNextflowJobs) return;
    const { nextflowJobs, options } = this.#context;
    for (const task of (await options.knownTasks?.()) ?? []) nextflowJobs.addProcess(task);
    for (const outcome of this.#nextflowJobs.drain()) {
      outcome.event.task = this.#processOf(outcome.event.task);
      yield outcome;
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
