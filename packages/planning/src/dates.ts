import type { Quantiles } from "@runcast/contract";

const LAST_DATE_MS = Date.UTC(9999, 11, 31);

export function isoOf(timeMs: number): string {
  return new Date(Math.min(LAST_DATE_MS, timeMs)).toISOString();
}

/** The times that lie these many seconds after `nowMs`. */
export function datesIn({ p05, p50, p95 }: Quantiles, nowMs: number): Record<keyof Quantiles, string> {
  return { p05: isoOf(nowMs + 1000 * p05), p50: isoOf(nowMs + 1000 * p50), p95: isoOf(nowMs + 1000 * p95) };
}
