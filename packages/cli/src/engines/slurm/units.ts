import { parseSize } from "@runcast/importers";

export const MEBIBYTE = 2 ** 20;

/** A bare number is in MiB. */
export function bytesOf(size = ""): number | undefined {
  return /^\d+$/.test(size) ? Number(size) * MEBIBYTE : parseSize(size, "point", 1024);
}

/** Slurm's forms are M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. It rounds each up to whole minutes. */
export function secondsOf(time = ""): number | undefined {
  const [, days, clock] = /^(?:(\d+)-)?(\d+(?::\d+){0,2})$/.exec(time) ?? [];
  if (!clock) return undefined;
  const parts = clock.split(":").map(Number);
  const [hours = 0, minutes = 0, seconds = 0] = days || parts.length === 3 ? parts : [0, ...parts];
  return ((Number(days ?? 0) * 24 + hours) * 60 + minutes + Math.ceil(seconds / 60)) * 60;
}
