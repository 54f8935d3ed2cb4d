import type { MachineChoice, MachineOption } from "@runcast/contract";
import type { Pair } from "@runcast/importers";
import { chanceText, printable, textTable } from "../terminal.ts";
import { numberOf, overlaid, ratioOf, readDocuments, secondsOf, type TaskOptions, taskRequest } from "./arguments.ts";
import { costText, durationText, show, warn } from "./output.ts";
import { plannerFor } from "./planner.ts";

export interface MachinesOptions extends TaskOptions {
  candidate?: Pair[];
  candidates?: string;
  deadline?: string;
  confidence?: string;
  goal?: string;
}

export async function showMachines(task: string | undefined, options: MachinesOptions): Promise<void> {
  const listed = options.candidates === undefined ? [] : await readDocuments(options.candidates);
  const candidates = [
    ...listed.map(({ document }) => document),
    ...(options.candidate ?? []).map(([type, price]) => ({
      machine: { type },
      pricePerHour: numberOf("a candidate's price", price),
    })),
  ];
  const request = overlaid(taskRequest(task, options), {
    candidates: candidates.length > 0 ? candidates : undefined,
    deadlineSeconds: secondsOf("--deadline", options.deadline),
    confidence: ratioOf("--confidence", options.confidence),
    goal: options.goal,
  });
  if (!request.candidates) throw new Error("give the machines to compare, with --candidate or --candidates");
  const planner = await plannerFor(options);
  show(await planner.machines(request), options, linesOf);
}

function linesOf({ best, reason, candidates }: MachineChoice): string[] {
  if (best === null) throw new Error(reason);
  warn(candidates.flatMap(({ name, warnings = [] }) => warnings.map((warning) => `${name}: ${warning}`)));
  const headings = ["machine", "time", "p95", "mean cost", "meets deadline", "fits in memory"];
  return [textTable(headings, candidates.map(rowOf), { textColumns: 1 }), "", `Best: ${printable(best)} (${reason})`];
}

/** Either every candidate has a prediction or none has. */
function rowOf({ name, quantiles, cost, deadlineChance, memoryChance }: MachineOption): string[] {
  const times = [quantiles!.p50, quantiles!.p95].map(durationText);
  return [name, ...times, costText(cost!), chanceText(deadlineChance), chanceText(memoryChance)];
}
