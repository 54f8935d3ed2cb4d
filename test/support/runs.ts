import type { TaskEventInput } from "@runcast/contract";

const EPOCH_MS = Date.parse("2024-01-01T00:00:00Z");

/** A fixed number in [0, 1) for each integer. */
export function scatter(n: number): number {
  const value = Math.sin(n * 12.9898) * 43_758.5453;
  return value - Math.floor(value);
}

/** The true duration of a run in `runsOf`, without its noise. */
export const secondsFor = (bytes: number) => 10 + bytes / 1e6;

/** Runs `from` to `from + count` of a task whose time grows with its input, one every 20 minutes. */
export function runsOf(task: string, from: number, count: number, slowdown = 1): TaskEventInput[] {
  return Array.from({ length: count }, (_, offset) => {
    const index = from + offset;
    const bytes = Math.round(1e7 + 9e7 * scatter(index));
    return {
      id: `${task}-${index}`,
      task,
      inputs: { bytes },
      startedAt: new Date(EPOCH_MS + index * 1_200_000).toISOString(),
      durationSeconds: slowdown * secondsFor(bytes) * (0.97 + 0.06 * scatter(index + 0.5)),
    };
  });
}
