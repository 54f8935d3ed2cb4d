import type { NamingRules } from "./naming.ts";
import type { DateOrder } from "./values/dates.ts";
import type { DecimalMark } from "./values/numbers.ts";

export type Pair = [left: string, right: string];

/** What is absent is recognised per file. */
export interface ImportOptions {
  format?: string;
  encoding?: string;
  delimiter?: string;
  decimal?: DecimalMark;
  dateOrder?: DateOrder;
  /** For times written with no zone. UTC when absent. */
  timezone?: string;
  naming?: NamingRules;
  /** The task type of rows that name none. */
  task?: string;
  /** Where a Snakemake benchmark's path names its rule, as in `{subject}.{task}.txt`. */
  pathPattern?: string;
  /** An event's field, and the table's column that holds it, with an optional `:unit`. */
  columns?: Pair[];
  /** An event's field, and its value in every row of a table. */
  constants?: Pair[];
  /** A word in a table's status column, and what it means. */
  statusValues?: Pair[];
  /** The task names that the running system has, by which Nextflow's jobs on Slurm get their processes' names. */
  knownTasks?: () => Promise<string[]>;
  /** Given where sacct's report is read beside squeue's, with the comments that squeue showed, by job. */
  slurmSync?: { comments: ReadonlyMap<string, string> };
}
