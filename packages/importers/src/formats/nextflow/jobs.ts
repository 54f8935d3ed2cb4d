import type { TaskEventInput } from "@runcast/contract";

const MAX_PROCESSES = 100_000;
/** Nextflow cuts a longer name. */
const MAX_JOB_NAME_CHARACTERS = 256;

/** The name under which Nextflow submits a process's tasks to a batch system, without their tag. */
export function jobNameOf(process: string): string {
  return `nf-${process.replaceAll(":", "_")}`;
}

type BatchJob = NonNullable<TaskEventInput["batchJob"]>;

/** A trace and a batch system give a task different ids. Both know its job's name, without the tag, and its number. */
export function batchJobOf(jobName: string, jobId: string | undefined, seenBy: BatchJob["seenBy"]) {
  return /^\d+$/.test(jobId ?? "")
    ? { name: `${jobName.slice(0, MAX_JOB_NAME_CHARACTERS)}/${jobId}`, seenBy }
    : undefined;
}

/** The processes' names, by the names that a batch system lists their jobs under. */
export class NextflowJobs {
  readonly #processes = new Map<string, string>();

  /** Of two names that give one job name, the one with colons is Nextflow's own. */
  addProcess(process: string): void {
    const jobName = jobNameOf(process);
    if (this.#processes.size < MAX_PROCESSES && !this.#processes.get(jobName)?.includes(":")) {
      this.#processes.set(jobName, process);
    }
  }

  processOf(jobName: string): string | undefined {
    return this.#processes.get(jobName);
  }
}
