import type { GuardRails, Mode, Rail, TaskType } from "@runcast/contract";

export type RailSettings = Omit<Rail, "workflow" | "task">;

/** What holds for one task type. */
export type Rules = RailSettings & { mode: Mode };

/** Gives the function that finds a task type's rules. Each setting comes from the narrowest rail that has it. */
export function rulesFinder({ stopped, rails }: GuardRails): (type: TaskType) => Rules {
  const scopeOf = (workflow?: string, task?: string) => JSON.stringify([workflow, task]);
  const byScope = new Map(rails.map(({ workflow, task, ...settings }) => [scopeOf(workflow, task), settings]));
  const widest: Rules = { mode: "on", ...byScope.get(scopeOf()) };
  if (stopped) return () => ({ mode: "off" });
  return ({ workflow, task }) => ({
    ...widest,
    ...byScope.get(scopeOf(workflow)),
    ...byScope.get(scopeOf(workflow, task)),
  });
}
