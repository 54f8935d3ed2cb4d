import type { TaskEventInput } from "@runcast/contract";

/** The starts, and then the ends, of 200 tasks with 5,000 parents each. Training falls due while most still run. */
export function wideTasks(): TaskEventInput[] {
  const parents = Array.from({ length: 5_000 }, (_, n) => `run-1/scatter/chunk-${n}`);
  const startedAt = new Date(Date.now() - 60_000).toISOString();
  const tasks = Array.from({ length: 200 }, (_, n) => ({
    id: `gather-${n}`,
    workflow: "wide",
    task: "gather",
    parents,
    startedAt,
  }));
  return [
    ...tasks.map((task) => ({ ...task, status: "running" as const })),
    ...tasks.map((task, n) => ({ ...task, durationSeconds: 30 + n / 10 })),
  ];
}
