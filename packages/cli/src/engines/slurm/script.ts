// Reads what a batch script asks for, as sbatch does.
import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { parseArgs } from "node:util";
import type { PredictionRequestInput } from "@runcast/contract";
import { readComment } from "@runcast/importers";
import { bytesOf, secondsOf } from "./units.ts";

const text = { type: "string" } as const;
const DIRECTIVES = {
  "job-name": { ...text, short: "J" },
  account: { ...text, short: "A" },
  partition: { ...text, short: "p" },
  qos: { ...text, short: "q" },
  time: { ...text, short: "t" },
  "time-min": text,
  nodes: { ...text, short: "N" },
  ntasks: { ...text, short: "n" },
  "cpus-per-task": { ...text, short: "c" },
  "ntasks-per-node": text,
  mem: text,
  "mem-per-cpu": text,
  "mem-per-gpu": text,
  comment: text,
};

export type Directives = Partial<Record<keyof typeof DIRECTIVES, string>>;

/** These override a script's directives. */
const VARIABLES: Directives = {
  "job-name": "SBATCH_JOB_NAME",
  account: "SBATCH_ACCOUNT",
  partition: "SBATCH_PARTITION",
  qos: "SBATCH_QOS",
  time: "SBATCH_TIMELIMIT",
  mem: "SBATCH_MEM_PER_NODE",
  "mem-per-cpu": "SBATCH_MEM_PER_CPU",
  "mem-per-gpu": "SBATCH_MEM_PER_GPU",
};

export function readDirectives(path: string): Directives {
  const overrides = Object.entries(VARIABLES).map(([name, variable]) => [name, process.env[variable]]);
  return {
    ...directivesOf(readFileSync(path, "utf8")),
    ...Object.fromEntries(overrides.filter(([, value]) => value)),
  };
}

/** As sbatch does, reads up to the first line that is neither blank nor a comment. */
export function directivesOf(script: string): Directives {
  const head = /^(?:[ \t]*(?:#.*)?\r?\n)*/.exec(`${script.trimStart()}\n`)![0];
  const words = Array.from(head.matchAll(/^#SBATCH[ \t]((?:"[^"\n]*"|'[^'\n]*'|[^#\n])*)/gm)).flatMap(
    ([, line]) => line!.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [],
  );
  const args = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  const { values } = parseArgs({ args, options: DIRECTIVES, strict: false });
  return Object.fromEntries(Object.entries(values).filter(([, value]) => typeof value === "string"));
}

/** With the names that sacct's report gives the same job. */
export function requestOf(directives: Directives, scriptName: string) {
  const { account, partition, qos, comment = "" } = directives;
  const { names, inputs } = readComment(comment);
  const { cpus, nodes } = layoutOf(directives);
  return {
    task: directives["job-name"] ?? scriptName,
    ...names,
    limits: statedLimits(directives),
    inputs: {
      cpus,
      nodes,
      ...(account && { account }),
      // Of several partitions, it is not known yet which the job will run in.
      ...(partition && !partition.includes(",") && { partition }),
      ...(qos && { qos }),
      ...inputs,
      user: userInfo().username,
    },
  } satisfies PredictionRequestInput;
}

/** `cpusPerNode` is left out where Slurm is free to spread the tasks. */
export function layoutOf(directives: Directives) {
  const count = (name: keyof Directives) => Number.parseInt(directives[name] ?? "", 10) || undefined;
  const [nodes, perNode, perTask = 1] = [count("nodes"), count("ntasks-per-node"), count("cpus-per-task")];
  const tasks = count("ntasks") ?? (nodes ?? 1) * (perNode ?? 1);
  const evenTasks = nodes && perNode && tasks === nodes * perNode ? perNode : undefined;
  const tasksOnNode = tasks === 1 || directives.nodes === "1" ? tasks : evenTasks;
  return { cpus: tasks * perTask, nodes: nodes ?? 1, cpusPerNode: tasksOnNode && tasksOnNode * perTask };
}

export function statedLimits(directives: Directives): { seconds?: number; memoryBytes?: number } {
  const perCpu = bytesOf(directives["mem-per-cpu"]);
  const memoryBytes = perCpu ? perCpu * (layoutOf(directives).cpusPerNode ?? 0) : bytesOf(directives.mem);
  return { seconds: secondsOf(directives.time) || undefined, memoryBytes: memoryBytes || undefined };
}
