import type { RunTimeline, TimelineBar } from "@runcast/contract";
import { DURATION_STEPS } from "../../format.ts";

const MAX_LANES = 12;
const MAX_TICKS = 7;
/** The axis runs on past the expected finish by at most this share, or a wide interval would squeeze the tasks. */
const MAX_TAIL_SHARE = 0.3;

export const endMsOf = ({ to, expectedEnd }: TimelineBar) => Date.parse(expectedEnd ?? to);

export interface TimeAxis {
  /** Where a time lies, from 0 to 1. */
  shareAt: (atMs: number) => number;
  ticksMs: number[];
  stepSeconds: number;
}

export function timeAxisOf({ startedAt, endedAt, at, finishAt, stages }: RunTimeline): TimeAxis {
  const fromMs = Date.parse(startedAt ?? at);
  const ends = [Date.parse(finishAt?.p50 ?? endedAt ?? at), ...stages.flatMap(({ bars }) => bars.map(endMsOf))];
  const lastMs = ends.reduce((a, b) => Math.max(a, b), fromMs + 1000);
  const tailMs = Math.min(MAX_TAIL_SHARE * (lastMs - fromMs), finishAt ? Date.parse(finishAt.p95) - lastMs : 0);
  const spanMs = 1.02 * (lastMs + Math.max(0, tailMs) - fromMs);
  const stepSeconds = DURATION_STEPS.find((step) => step >= Math.max(1, spanMs / 1000 / MAX_TICKS)) ?? spanMs / 1000;
  // Ticks fall on round times of the viewer's own clock.
  const [stepMs, zoneMs] = [1000 * stepSeconds, 60_000 * new Date(fromMs).getTimezoneOffset()];
  const firstMs = Math.ceil((fromMs - zoneMs) / stepMs) * stepMs + zoneMs;
  const length = Math.floor((fromMs + spanMs - firstMs) / stepMs) + 1;
  return {
    shareAt: (atMs) => Math.min(1, Math.max(0, (atMs - fromMs) / spanMs)),
    ticksMs: Array.from({ length }, (_, tick) => firstMs + tick * stepMs),
    stepSeconds,
  };
}

/** Puts tasks that ran at the same time one under another. Past the most lanes, they overlap. */
export function inLanes(bars: readonly TimelineBar[]): { bar: TimelineBar; lane: number }[] {
  const freeAtMs: number[] = [];
  return bars
    .toSorted((a, b) => Date.parse(a.from) - Date.parse(b.from))
    .map((bar) => {
      let lane = freeAtMs.findIndex((atMs) => atMs <= Date.parse(bar.from));
      if (lane < 0) lane = freeAtMs.length < MAX_LANES ? freeAtMs.length : freeAtMs.indexOf(Math.min(...freeAtMs));
      freeAtMs[lane] = Math.max(freeAtMs[lane] ?? 0, endMsOf(bar));
      return { bar, lane };
    });
}
