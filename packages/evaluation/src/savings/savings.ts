import {
  isSucceeded,
  type SucceededEvent,
  type TaskEvent,
  type TaskKey,
  type TaskType,
  taskKey,
  taskTypeOf,
} from "@runcast/contract";
import { type Resource, usedBy } from "@runcast/model";
import { type AskTime, scheduleOf } from "../schedule.ts";
import { type Account, accountOf, type LimitedRun } from "./accounts.ts";
import { type IdleCores, idleCoresOf } from "./idle-cores.ts";
import { type Limits, METERING, RESOURCES } from "./resources.ts";
import { RuleOfThumb } from "./rule-of-thumb.ts";

/** A resource is absent where no run could be counted. */
export type Accounts = Partial<Record<Resource, Account>>;

export interface Savings {
  succeededRuns: number;
  total: Accounts;
  tasks: (TaskType & Accounts)[];
  /** Attempts that their own limit killed. What they needed is unknown, so they are in no account. */
  recordedKills: Record<Resource, number>;
  /** The most wasteful first. */
  idleCores: IdleCores[];
}

/**
 * What a history's runs would have reserved, and how many would have been killed, under their own limits, under the
 * rule of thumb and under our advice. The rule is asked at the same moment as we were, and so knows as much.
 */
export function savingsOf(
  events: Iterable<TaskEvent>,
  adviceFor: (run: SucceededEvent) => Limits | undefined,
  askAt: AskTime,
): Savings {
  const types = new Map<TaskKey, { rule: RuleOfThumb; runs: LimitedRun[] }>();
  const recordedKills = { memoryBytes: 0, seconds: 0 };
  for (const { action, event } of scheduleOf(events, askAt, false).steps) {
    // An event that spans a whole workflow run reserves nothing beside its tasks.
    if (event.wholeRun) continue;
    if (!isSucceeded(event)) {
      const resource = RESOURCES.find((each) => METERING[each].endReason === event.endReason);
      if (resource && action === "finish") recordedKills[resource] += 1;
      continue;
    }
    const key = taskKey(event);
    const type = types.get(key) ?? { rule: new RuleOfThumb(), runs: [] };
    types.set(key, type);
    if (action === "finish") type.rule.learn(event);
    if (action === "ask") {
      type.runs.push({
        run: event,
        own: event.limits ?? {},
        ruleOfThumb: type.rule.limits(),
        runcast: adviceFor(event) ?? {},
      });
    }
  }

  const all = [...types.values()].flatMap(({ runs }) => runs);
  const stated = RESOURCES.filter((resource) =>
    all.some(({ run, own }) => own[resource] && usedBy(run)[resource] !== undefined),
  );
  const accountsOf = (runs: LimitedRun[]): Accounts =>
    Object.fromEntries(RESOURCES.map((resource) => [resource, accountOf(runs, resource, stated.includes(resource))]));
  return {
    succeededRuns: all.length,
    total: accountsOf(all),
    tasks: Array.from(types, ([key, { runs }]) => ({ ...taskTypeOf(key), ...accountsOf(runs) })),
    recordedKills,
    idleCores: [...types]
      .flatMap(([key, { runs }]) =>
        idleCoresOf(
          taskTypeOf(key),
          runs.map(({ run }) => run),
        ),
      )
      .sort((a, b) => b.spareCoreSeconds - a.spareCoreSeconds),
  };
}
