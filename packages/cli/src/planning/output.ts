import type { Quantiles } from "@runcast/contract";
import { printable } from "../terminal.ts";

const UNITS = [
  ["d", 86_400],
  ["h", 3_600],
  ["m", 60],
  ["s", 1],
] as const;

/** In its two largest units, such as `1h 05m`. */
export function durationText(seconds: number): string {
  if (seconds < 59.95) return `${Number(seconds.toPrecision(3))}s`;
  const at = UNITS.findIndex(([, size]) => Math.round(seconds) >= size);
  const [[large, largeSize], [small, smallSize]] = [UNITS[at]!, UNITS[at + 1]!];
  const whole = Math.round(seconds / smallSize) * smallSize;
  const rest = String((whole % largeSize) / smallSize).padStart(2, "0");
  return `${Math.floor(whole / largeSize)}${large} ${rest}${small}`;
}

/** An ISO time, to the second. */
export function timeText(time: string): string {
  return time.replace(/\.\d+Z$/, "Z");
}

export function costText(cost: number): string {
  return cost >= 1 ? cost.toFixed(2) : String(Number(cost.toPrecision(3)));
}

export function rangeText({ p05, p50, p95 }: Quantiles, text: (value: number) => string): string {
  return `${text(p50)} (90% between ${text(p05)} and ${text(p95)})`;
}

/** Prints the answer as JSON, or as lines for people with its warnings on standard error. */
export function show<Answer extends object>(
  answer: Answer & { warnings?: string[] },
  { json }: { json?: boolean },
  linesOf: (answer: Answer) => string[],
): void {
  if (json) return console.log(JSON.stringify(answer));
  warn(answer.warnings);
  console.log(linesOf(answer).join("\n"));
}

export function warn(warnings: string[] = []): void {
  for (const warning of warnings) console.error(`warning: ${printable(warning)}`);
}
