import { ValueError } from "../../values/errors.ts";
import type { Fields } from "../../values/fields.ts";
import type { JobNames } from "../format.ts";
import { commentOf } from "./comment.ts";

const UUID = /[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}|^[0-9a-f]{8}-[0-9a-f-]*\+$/i;
const SNAKEJOB = /^snakejob\.(\w+)\.\d+(\.sh)?$/;
const SNAKEMAKE_COMMENT = /^(?:rule|group)_(\S+?)(?:_wildcards_(\S*))?(?:\s|$)/;
const NO_RULE =
  "a job named by a UUID, as Snakemake's are, with no rule in Comment; Slurm keeps comments only with " +
  "AccountingStoreFlags=job_comment, so add the column SubmitLine, import the benchmarks, or pass --task";

/** Workflow engines put the task's name where it would otherwise make each job a type of its own. */
export function namesOf(job: Fields, fallbackTask?: string): JobNames {
  const name = job.text("JobName") ?? fallbackTask ?? "job";
  if (UUID.test(name)) {
    const [, rule, wildcards] = SNAKEMAKE_COMMENT.exec(commentOf(job)) ?? [];
    const task = rule ?? (name.replace(UUID, "").replace(/^[_-]|[_-]$/, "") || fallbackTask);
    if (!task) throw new ValueError(NO_RULE);
    return { task, subject: wildcards || undefined };
  }
  const rule = SNAKEJOB.exec(name)?.[1];
  if (rule) return { task: rule };
  const tagAt = name.startsWith("nf-") ? name.indexOf("_(") : -1;
  if (tagAt < 0) return { task: name };
  return { task: name.slice(0, tagAt), subject: name.slice(tagAt + 2).replace(/\)$/, "") || undefined };
}

/** Whether its name shows that Nextflow or Snakemake submitted it. */
export function isEngineJob(job: Fields): boolean {
  const name = job.text("JobName") ?? "";
  return name.startsWith("nf-") || SNAKEJOB.test(name) || UUID.test(name);
}
