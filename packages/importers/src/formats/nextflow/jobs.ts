import { FingerprintCounts } from "../../fingerprints.ts";

const MAX_PROCESSES = 100_000;

/** The name under which Nextflow submits a process's tasks to a batch system, without their tag. */
export function jobNameOf(process: string): string {
  return `nf-${process.replaceAll(":", "_")}`;
}

/** What Nextflow's own records say of the jobs that a batch system lists too. */
export class NextflowJobs {
  readonly #processes = new Map<string, string>();
  readonly #traced = new FingerprintCounts();

  /** Of two names that give one job name, the one with colons is Nextflow's own. */
  addProcess(process: string): void {
    const jobName = jobNameOf(process);
    if (this.#processes.size < MAX_PROCESSES && !this.#processes.get(jobName)?.includes(":")) {
      this.#processes.set(jobName, process);
    }
  }

  addTask(process: string, jobId?: string): void {
    this.addProcess(process);
    if (jobId) this.#traced.add(`${jobId} ${jobNameOf(process)}`);
  }

  processOf(jobName: string): string | undefined {
    return this.#processes.get(jobName);
  }

  isTraced(jobName: string, jobId: string): boolean {
    return this.#traced.has(`${jobId} ${jobName}`);
  }
}
