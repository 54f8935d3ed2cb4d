// How decisions and their sums are stored. lua/include/decisions.lua relies on these forms.
import type { Decision, Sums } from "@runcast/contract";
import { sumsAsNumbers, sumsFromNumbers } from "@runcast/decisions";

/** Of each workflow. The oldest leave first. */
export const MAX_DECISIONS = 50_000;
export const MAX_SUM_ROWS = 100_000;

export const HOUR_MS = 3_600_000;

const STEPS = { queued: 0, resized: 1, running: 2, succeeded: 3, failed: 3, cancelled: 3 };

export function decisionText(decision: Decision, step: keyof typeof STEPS = decision.status): string {
  return `${STEPS[step]}${JSON.stringify(decision)}`;
}

export function parseDecision(text: string, resizes?: string | null): Decision {
  const decision = JSON.parse(text.slice(1)) as Decision;
  decision.resizes = resizes?.split("\n").map((line) => {
    const [atMs, resize] = line.split("\t");
    return { atMs: Number(atMs), ...(JSON.parse(resize!) as Pick<Decision, "limits" | "advice">) };
  });
  return decision;
}

/** The attempts of one workflow that ended in the same hour, and are alike in all that sums can be grouped by. */
export interface SumRow {
  hourMs: number;
  task: string;
  run: string | null;
  user: string | null;
  account: string | null;
  sums: Sums;
}

type Names = [SumRow["task"], SumRow["run"], SumRow["user"], SumRow["account"]];

/** It has a fixed width, so that the order of the rows' names is that of their hours. */
export const hourText = (atMs: number) => String(Math.max(0, Math.floor(atMs / HOUR_MS))).padStart(8, "0");

export function rowName({ atMs, task, run, user, account }: Decision): string {
  return `${hourText(atMs)}\t${JSON.stringify([task, run, user, account])}`;
}

export const rowNumbers = (sums: Sums) => sumsAsNumbers(sums).join(" ");

export function parseRow(member: string): SumRow {
  const [hour, names, numbers] = member.split("\t");
  const [task, run, user, account] = JSON.parse(names!) as Names;
  const sums = sumsFromNumbers(numbers!.split(" ").map(Number));
  return { hourMs: Number(hour) * HOUR_MS, task, run, user, account, sums };
}
