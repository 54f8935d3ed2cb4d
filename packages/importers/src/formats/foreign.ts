import { headLines } from "../text/lines.ts";
import type { Source } from "../text/source.ts";
import { SACCT_COMMAND } from "./slurm/job.ts";

const LSF_COMMAND =
  "bjobs -d -u all -json -o 'jobid jobindex job_name stat run_time' | runcast import - --column task=JOB_NAME " +
  "--column durationSeconds=RUN_TIME --column status=STAT --status-value EXIT=failed";

const GRID_ENGINE_COMMAND =
  `awk -F: -v OFS='\\t' 'BEGIN { print "job", "task", "status", "startedAt", "finishedAt" } ` +
  `!/^#/ && $10 { print $6 "." $36, $5, ($12 || $13 ? "failed" : "ok"), $10, $11 }' ` +
  `"$SGE_ROOT/$SGE_CELL/common/accounting" | runcast import -`;

const CONDOR_COMMAND =
  `condor_history -af:th GlobalJobId Cmd CommittedTime 'JobStatus == 4 && ExitCode =?= 0' | ` +
  `sed '1s/.*/id\\ttask\\tdurationSeconds\\tstatus/' | runcast import - --status-value true=succeeded --status-value false=failed`;

const SLURM_STATE = /(^|[| ])(COMPLETED|FAILED|CANCELLED|TIMEOUT|OUT_OF_ME|RUNNING|PENDING|NODE_FAIL)/;
const SLURM_STEP = /(^|[| ])\d+(_\d+)?\.(ba|ex)[a-z+]+[| ]/;
const SLURM_JOB = /(^ *|\|)\d+([_+]\d+|_\[.{1,50}\])?(\.\w+)?[| ]/;

/** Files that people bring and Runcast does not read: how each begins, and what to do instead. */
const FOREIGN: [isOfKind: (lines: string[]) => boolean, advice: string][] = [
  [
    anyLine(
      /^"(JOB|EVENT)_[A-Z_]+" "\d|^Job <\d+(\[\d+\])?>, |^JOBID +USER +(STAT|JOB_NAME)|^Accounting information about jobs/,
    ),
    `this is LSF's accounting, which is not read as it is; run: ${LSF_COMMAND}`,
  ],
  [
    anyLine(/^([^:]+:){5}\d+:[^:]*:-?\d+(:\d+){3}:|^qname {2,}\S+\s*$/),
    `this is Grid Engine's accounting, which is not read as it is; run: ${GRID_ENGINE_COMMAND}`,
  ],
  [
    anyLine(
      /^\s*ID +OWNER +SUBMITTED|^\s*"?(GlobalJobId|RemoteWallClockTime)"? ?[=:]|^\d{3} \(\d+\.\d+\.\d+\) |^-- Schedd:/,
    ),
    `this is HTCondor's history, which is not read as it is; run: ${CONDOR_COMMAND}`,
  ],
  [
    anyLine(/^Job ID +(Name|Username) +(User|Queue)|^<(\?xml[^>]*>\s*<)?Data><Job>|"pbs_version"|^Job: \d+\S*$/i),
    "this is a list of PBS's jobs in a form that is not read, or JSON that qstat broke; run: qstat -x -f",
  ],
  [
    anyLine(/^\s*JOBID +PARTITION +NAME|^JobId=\d+ (JobName|ArrayJobId|UserId)=|^Job ID: \d+\s*$/),
    `this is Slurm's output, but not its accounting; run: ${SACCT_COMMAND}`,
  ],
  [
    anyLine(/\[main\] \w+ +nextflow\.|^\s*N E X T F L O W|^TIMESTAMP\s+DURATION\s+RUN NAME/),
    "this is Nextflow's log; import its trace or its execution report",
  ],
  [
    anyLine(/^(Building DAG of jobs|Assuming unrestricted shared filesystem)/),
    "this is Snakemake's log; import its benchmarks",
  ],
  [anyLine(/schemas\.getdbt\.com\/dbt\/(?!run-results)/), "this file of dbt has no run times; import run_results.json"],
  [
    anyLine(/"Event" ?: ?"SparkListener/),
    "this is Spark's event log, which is not read; use Spark's OpenLineage listener",
  ],
  [isSacctWithoutHeader, `this is sacct output with no header line, as --noheader gives it; run: ${SACCT_COMMAND}`],
  [anyLine(/^\s*(- )?apiVersion: argoproj\.io/), "this is an Argo workflow as YAML; run: argo get NAME -o json"],
];

/** What a file is and what to run instead, if it is of a kind that is known and not read. */
export function adviceOnForeign(source: Source): string | undefined {
  const lines = headLines(source).map(({ text }) => text.slice(0, 1000));
  return FOREIGN.find(([isOfKind]) => isOfKind(lines))?.[1];
}

function anyLine(pattern: RegExp): (lines: string[]) => boolean {
  return (lines) => lines.some((text) => pattern.test(text));
}

/** A table's first line with several cells names them. Here it is a job already. */
function isSacctWithoutHeader(lines: string[]): boolean {
  const first = lines.find((text) => /[|,;\t]|\S {2,}\S/.test(text)) ?? lines[0] ?? "";
  return SLURM_JOB.test(first) && (SLURM_STATE.test(first) || anyLine(SLURM_STEP)(lines));
}
