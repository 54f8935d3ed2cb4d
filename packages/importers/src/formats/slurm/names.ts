import { unescape } from "node:querystring";
import type { InputValue } from "@runcast/contract";
import { ValueError } from "../../values/errors.ts";
import type { Fields } from "../../values/fields.ts";
import { parseInput } from "../../values/inputs.ts";
import type { JobNames } from "../format.ts";

const UUID = /[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}|^[0-9a-f]{8}-[0-9a-f-]*\+$/i;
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
  const rule = /^snakejob\.(\w+)\.\d+(\.sh)?$/.exec(name)?.[1];
  if (rule) return { task: rule };
  const tagAt = name.startsWith("nf-") ? name.indexOf("_(") : -1;
  if (tagAt < 0) return { task: name };
  return { task: name.slice(0, tagAt), subject: name.slice(tagAt + 2).replace(/\)$/, "") || undefined };
}

/** Where Slurm does not keep a job's comment, the command that submitted the job may show it. */
export function commentOf(job: Fields): string {
  return job.text("Comment") ?? /\s--comment[= ]["']?([^\s"']+)/.exec(job.text("SubmitLine") ?? "")?.[1] ?? "";
}

const STATED_FIELDS = ["task", "workflow", "run", "subject", "version"] as const;
type Stated = { [Field in (typeof STATED_FIELDS)[number]]?: string } & { inputs: Record<string, InputValue> };

/** What a job says of itself in its comment, as in `runcast:bytes=1200,subject=liver`. Other text is never kept. */
export function statedInComment(comment: string): Stated {
  const stated: Stated = { inputs: {} };
  for (const pair of /(?:^|[^\w-])runcast:(\S+)/.exec(comment)?.[1]?.split(",") ?? []) {
    const [, name, written] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
    if (!name || !written) continue;
    const value = unescape(written);
    const field = STATED_FIELDS.find((known) => known === name);
    if (field) stated[field] = value;
    else stated.inputs[name] = parseInput(value);
  }
  return stated;
}
