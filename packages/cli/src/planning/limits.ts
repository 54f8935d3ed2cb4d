import type { LimitAdvice, LimitTally } from "@runcast/contract";
import { parseLimitsRequest } from "@runcast/planning";
import { paragraph, textTable } from "../terminal.ts";
import { riskText } from "../wording.ts";
import {
  bytesOf,
  type Document,
  overlaid,
  ratioOf,
  readDocuments,
  secondsOf,
  type TaskOptions,
  taskRequest,
  withTaskOptions,
} from "./arguments.ts";
import { durationText, show } from "./output.ts";
import { plannerFor } from "./planner.ts";

const FORMS = {
  slurm: "slurm",
  nextflow: "nextflow",
  "nextflow-config": "nextflowConfig",
  snakemake: "snakemake",
} as const;

export interface LimitsOptions extends TaskOptions {
  risk?: string;
  goal?: string;
  ownTime?: string;
  ownMemory?: string;
  maxTime?: string;
  maxMemory?: string;
  for?: keyof typeof FORMS;
  requests?: string;
}

export async function showLimits(task: string | undefined, options: LimitsOptions): Promise<void> {
  const limits = limitsOf("--own", options.ownTime, options.ownMemory);
  const aim = { risk: ratioOf("--risk", options.risk), goal: options.goal, limits, ceiling: ceilingOf(options) };
  const withAim = (request: Document) => overlaid(request, aim);
  if (options.requests === undefined) {
    const request = withAim(taskRequest(task, options));
    const planner = await plannerFor(options);
    return show(await planner.limits(request), options, (advice) => linesOf(advice, options));
  }
  if (task !== undefined) throw new Error("give a task or --requests, not both");
  // Every line is checked first, so that output lines always match request lines.
  const requests = (await readDocuments(options.requests)).map(({ line, document }) => {
    const parsed = parseLimitsRequest(withAim(withTaskOptions(document, options)));
    if (!parsed.ok) throw new Error(`${options.requests}, line ${line}: ${parsed.reason}`);
    return parsed.value;
  });
  const planner = await plannerFor(options);
  for (const request of requests) console.log(JSON.stringify(await planner.limits(request)));
}

export function ceilingOf({ maxTime, maxMemory }: Pick<LimitsOptions, "maxTime" | "maxMemory">) {
  return limitsOf("--max", maxTime, maxMemory);
}

function limitsOf(option: "--own" | "--max", time?: string, memory?: string) {
  if (time === undefined && memory === undefined) return undefined;
  return { seconds: secondsOf(`${option}-time`, time), memoryBytes: bytesOf(`${option}-memory`, memory) };
}

function linesOf({ seconds, memoryBytes, paste, risk, reason, track }: LimitAdvice, options: LimitsOptions): string[] {
  if (!paste) throw new Error(reason);
  if (options.for) return [paste[FORMS[options.for]]];
  const record = ({ checked, exceeded, killed }: LimitTally) => [
    checked > 0 ? `${exceeded} of ${checked}` : "-",
    String(killed),
  ];
  const rows = [
    ["time", seconds === null ? "declined" : durationText(seconds), ...record(track.seconds)],
    [
      "memory",
      memoryBytes === null ? "declined" : `${Math.ceil(memoryBytes / 2 ** 20)} MiB`,
      ...record(track.memoryBytes),
    ],
  ];
  return [
    `For a ${riskText(risk)} risk of being killed${options.goal ? " for time, and the least waste of memory" : ""}:`,
    textTable(["", "limit", "exceeded so far", "killed"], rows, { textColumns: 1 }),
    paragraph(reason),
    "",
    `Slurm      #SBATCH ${paste.slurm}`,
    `Nextflow   ${paste.nextflow.replace("\n", "\n           ")}`,
    `Snakemake  ${paste.snakemake}`,
  ];
}
