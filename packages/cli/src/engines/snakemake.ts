import { warn } from "../planning/output.ts";
import { type AdviceOptions, type Ladder, ladders, retriesOf } from "./advice.ts";

const HEADER = `# Written by \`runcast config snakemake\`, for \`snakemake --profile\`. Write it again rather than edit it.
benchmark-extended: true`;

/** Snakemake refuses a whole profile over a name that no rule could have. */
const RULE_NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;

export async function snakemakeProfile(tasks: string[], options: AdviceOptions): Promise<string> {
  const all = await ladders("snakemake", tasks, options);
  const rules = all.filter(({ task }) => RULE_NAME.test(task));
  warn(
    all.filter((ladder) => !rules.includes(ladder)).map(({ task }) => `${task}: left out, as it is not a rule's name`),
  );
  if (rules.length === 0) return HEADER;
  const limits = [`retries: ${Math.max(...rules.map(retriesOf))}`, "set-resources:", ...rules.flatMap(resources)].join(
    "\n",
  );
  return `${HEADER}\n${options.logOnly ? limits.replace(/^/gm, "# ") : limits}`;
}

function resources({ task, samples, minutes, megabytes }: Ladder): string[] {
  const byAttempt = (name: string, amounts: number[]) =>
    amounts.length > 0 ? [`    ${name}: "[${amounts.join(", ")}][:attempt][-1]"`] : [];
  return [`  "${task}": # From ${samples} runs.`, ...byAttempt("runtime", minutes), ...byAttempt("mem_mb", megabytes)];
}
