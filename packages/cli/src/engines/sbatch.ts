import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import type { LimitAdvice, LimitsRequestInput } from "@runcast/contract";
import { parseSize, statedInComment } from "@runcast/importers";
import { engineUnits, slurmTime } from "@runcast/planning";
import { connect } from "../connection.ts";
import { type AdviceOptions, sharedRequest } from "./advice.ts";

const DEADLINE_MS = 2_000;
const MEBIBYTE = 2 ** 20;

const text = { type: "string" } as const;
const DIRECTIVES = {
  "job-name": { ...text, short: "J" },
  account: { ...text, short: "A" },
  partition: { ...text, short: "p" },
  time: { ...text, short: "t" },
  nodes: { ...text, short: "N" },
  ntasks: { ...text, short: "n" },
  "cpus-per-task": { ...text, short: "c" },
  "ntasks-per-node": text,
  mem: text,
  "mem-per-cpu": text,
  "mem-per-gpu": text,
  comment: text,
};

type Directives = Partial<Record<keyof typeof DIRECTIVES, string>>;

/** Prints nothing if anything goes wrong, so that the script's own directives stand. */
export async function showSbatchOptions(script: string, options: AdviceOptions): Promise<void> {
  const shared = sharedRequest("slurm", options);
  const directives = directivesOf(readFileSync(script, "utf8"));
  try {
    const request = { ...shared, ...sbatchRequest(directives, basename(script)) };
    const advice = await connect(options).limits(request, { timeoutMs: DEADLINE_MS });
    const { lower, higher } = sbatchOptions(directives, advice);
    if (higher.length > 0) console.error(`runcast: suggests ${higher.join(" ")}`);
    if (lower.length === 0) return;
    if (options.logOnly || process.env.RUNCAST_LOG_ONLY) console.error(`runcast: would set ${lower.join(" ")}`);
    else console.log(lower.join(" "));
  } catch (error) {
    console.error(`runcast: ${(error as Error).message}; the job keeps its own limits`);
  }
}

/** As sbatch does, reads up to the first line that is neither blank nor a comment. */
export function directivesOf(script: string): Directives {
  const head = /^(?:[ \t]*(?:#.*)?\r?\n)*/.exec(`${script}\n`)![0];
  const words = Array.from(head.matchAll(/^#SBATCH[ \t]((?:"[^"\n]*"|'[^'\n]*'|[^#\n])*)/gm)).flatMap(
    ([, line]) => line!.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [],
  );
  const args = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  const { values } = parseArgs({ args, options: DIRECTIVES, strict: false });
  return Object.fromEntries(Object.entries(values).filter(([, value]) => typeof value === "string"));
}

/** With the names that sacct's report gives the same job. */
export function sbatchRequest(directives: Directives, scriptName: string): LimitsRequestInput {
  const { account, partition, comment = "" } = directives;
  const { inputs, ...names } = statedInComment(comment);
  const { cpus, nodes } = layoutOf(directives);
  return {
    task: directives["job-name"] ?? scriptName,
    ...names,
    limits: ownLimits(directives),
    inputs: {
      user: userInfo().username,
      cpus,
      nodes,
      ...(account && { account }),
      ...(partition && { partition }),
      ...inputs,
    },
  };
}

/**
 * Memory takes the form that the script uses, since Slurm refuses two. What is above the script's own request is kept
 * apart: it could pass a limit of the partition or QOS, and leave the job pending for ever.
 */
export function sbatchOptions(directives: Directives, advice: Pick<LimitAdvice, "seconds" | "memoryBytes">) {
  const own = ownLimits(directives);
  const [seconds, memoryBytes] = [advice.seconds ?? undefined, advice.memoryBytes ?? undefined];
  const { minutes, megabytes } = engineUnits("slurm", { seconds, memoryBytes });
  const [lower, higher]: [string[], string[]] = [[], []];
  if (minutes) (seconds! <= (own.seconds ?? Infinity) ? lower : higher).push(`--time=${slurmTime(minutes)}`);

  const memory = memoryBytes! <= (own.memoryBytes ?? Infinity) ? lower : higher;
  const { cpusPerNode } = layoutOf(directives);
  if (megabytes && !directives["mem-per-cpu"] && !directives["mem-per-gpu"]) memory.push(`--mem=${megabytes}M`);
  if (megabytes && directives["mem-per-cpu"] && cpusPerNode)
    memory.push(`--mem-per-cpu=${Math.ceil(megabytes / cpusPerNode)}M`);
  return { lower, higher };
}

/** `cpusPerNode` is left out where Slurm is free to spread the tasks. */
function layoutOf(directives: Directives) {
  const count = (name: keyof Directives) => Number.parseInt(directives[name] ?? "", 10) || undefined;
  const [nodes, perNode, perTask = 1] = [count("nodes"), count("ntasks-per-node"), count("cpus-per-task")];
  const tasks = count("ntasks") ?? (nodes ?? 1) * (perNode ?? 1);
  const evenTasks = nodes && perNode && tasks === nodes * perNode ? perNode : undefined;
  const tasksOnNode = tasks === 1 || directives.nodes === "1" ? tasks : evenTasks;
  return { cpus: tasks * perTask, nodes: nodes ?? 1, cpusPerNode: tasksOnNode && tasksOnNode * perTask };
}

function ownLimits(directives: Directives) {
  const perCpu = bytesOf(directives["mem-per-cpu"]);
  const memoryBytes = perCpu ? perCpu * (layoutOf(directives).cpusPerNode ?? 0) : bytesOf(directives.mem);
  return { seconds: secondsOf(directives.time) || undefined, memoryBytes: memoryBytes || undefined };
}

function bytesOf(size = ""): number | undefined {
  return /^\d+$/.test(size) ? Number(size) * MEBIBYTE : parseSize(size, "point", 1024);
}

/** Slurm's forms are M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
function secondsOf(time = ""): number | undefined {
  const [, days, clock] = /^(?:(\d+)-)?(\d+(?::\d+){0,2})$/.exec(time) ?? [];
  if (!clock) return undefined;
  const parts = clock.split(":").map(Number);
  const [hours = 0, minutes = 0, seconds = 0] = days || parts.length === 3 ? parts : [0, ...parts];
  return ((Number(days ?? 0) * 24 + hours) * 60 + minutes) * 60 + seconds;
}
