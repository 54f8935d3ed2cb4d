import type { ModelChange } from "@runcast/contract";

const KEPT_CHANGES = 50;

/** Lua: `logChange(models, change)` adds a line of JSON to a task type's bounded log of model changes. */
export const LOG_CHANGE = `
local function logChange(models, change)
  local lines = {}
  for line in string.gmatch(redis.call('HGET', models, 'changes') or '', '[^\\n]+') do lines[#lines + 1] = line end
  lines[#lines + 1] = change
  redis.call('HSET', models, 'changes', table.concat(lines, '\\n', math.max(1, #lines - ${KEPT_CHANGES - 1})))
end`;

export function encodeChange(
  { version, learner }: Pick<ModelChange, "version" | "learner">,
  { atMs, reason }: Pick<ModelChange, "atMs" | "reason">,
  afterRuns: number,
): string {
  return JSON.stringify({ atMs, reason, version, learner, afterRuns } satisfies ModelChange);
}

export function decodeChanges(log: string | null): ModelChange[] {
  return log ? log.split("\n").map((line) => JSON.parse(line) as ModelChange) : [];
}
