import {
  isSucceeded,
  type SucceededEvent,
  type TaskEvent,
  type TaskKey,
  type TaskType,
  taskKey,
  taskTypeOf,
} from "@runcast/contract";
import { ownersOf, sumsOf } from "@runcast/decisions";
import { distinctFinished, groupBy, killOf, largestOf, perResource, type Resource, sum, usedBy } from "@runcast/model";
import { type AskTime, scheduleOf } from "../schedule.ts";
import { type Accounts, accountOf, type Limits, ownLimitOf, RESOURCES, totalOf } from "./accounts.ts";
import type { AdviceFor } from "./advice.ts";
import { type IdleCores, idleCoresOf } from "./idle-cores.ts";
import { RuleOfThumb } from "./rule-of-thumb.ts";

export interface CountedRun {
  run: SucceededEvent;
  advice: Limits;
  accounts: Accounts;
}

/** Over both limits, so that it can be held against the risk. */
export interface Kills {
  /** Runs for which Runcast chose a limit other than their own, and those of them that needed more. */
  changedRuns: number;
  killedRuns: number;
}

/** The runs of one task type or one user. */
export type Group = Accounts & {
  /** Of the cores that they asked for. Absent where no run states both its cores and its CPU time. */
  idleCoreSeconds?: number;
};

export type TaskGroup = TaskType &
  Group & {
    /** The latest run's own limits, and the most that any run used. */
    ownLimits: Limits;
    largestUse: Limits;
  };

export interface Savings extends Kills {
  succeededRuns: number;
  total: Accounts;
  tasks: TaskGroup[];
  users: ({ user: string } & Group)[];
  /** Attempts that their own limit killed. What they needed is unknown, so they are in no account. */
  recordedKills: Record<Resource, number>;
  /** The most wasteful first. */
  idleCores: IdleCores[];
}

/**
 * What a history's runs would have reserved, and how many would have been killed, under their own limits, under the
 * rule of thumb and under our advice.
 */
export function savingsOf(history: Iterable<TaskEvent>, adviceFor: AdviceFor, askAt: AskTime): Savings {
  const events = distinctFinished(history);
  const all = countRuns(events, adviceFor, askAt);
  const types = Array.from(
    groupBy(all, ({ run }) => taskKey(run)),
    ([key, counted]) => ({ type: taskTypeOf(key), counted, runs: counted.map(({ run }) => run) }),
  );
  const users = groupBy(all, ({ run }) => ownersOf(run).user);
  return {
    succeededRuns: all.length,
    ...killsOf(all),
    total: totalOf(all),
    tasks: types.map(({ type, counted, runs }) => ({
      ...type,
      ...groupOf(counted),
      ownLimits: perResource((resource) => ownLimitOf(runs.at(-1)!, resource)),
      largestUse: perResource((resource) => largestOf(runs.map((run) => usedBy(run)[resource] ?? 0)) || undefined),
    })),
    users: [...users].flatMap(([user, counted]) => (user === undefined ? [] : { user, ...groupOf(counted) })),
    recordedKills: perResource(
      (resource) => events.filter((event) => !event.wholeRun && killOf(event)?.resource === resource).length,
    ),
    idleCores: types
      .flatMap(({ type, runs }) => idleCoresOf(type, runs))
      .sort((a, b) => b.spareCoreSeconds - a.spareCoreSeconds),
  };
}

/** The rule is asked at the same moment as we were, and so knows as much. */
export function countRuns(events: TaskEvent[], adviceFor: AdviceFor, askAt: AskTime): CountedRun[] {
  const stated = RESOURCES.filter((resource) =>
    events.some((event) => isSucceeded(event) && ownLimitOf(event, resource) && usedBy(event)[resource] !== undefined),
  );
  const rules = new Map<TaskKey, RuleOfThumb>();
  const counted: CountedRun[] = [];
  for (const { action, event: run } of scheduleOf(events, askAt, false).steps) {
    // An event that spans a whole workflow run reserves nothing beside its tasks.
    if (run.wholeRun || !isSucceeded(run)) continue;
    const key = taskKey(run);
    const rule = rules.get(key) ?? rules.set(key, new RuleOfThumb()).get(key)!;
    if (action === "finish") rule.learn(run);
    if (action !== "ask") continue;
    const policies = { ruleOfThumb: rule.limits(), runcast: adviceFor(run) ?? {} };
    const accounts = perResource((resource) => accountOf(run, resource, policies, stated.includes(resource)));
    counted.push({ run, advice: policies.runcast, accounts });
  }
  return counted;
}

export function killsOf(runs: CountedRun[]): Kills {
  const kills = { changedRuns: 0, killedRuns: 0 };
  for (const { run, advice } of runs) {
    const changed = RESOURCES.filter((resource) => advice[resource] && advice[resource] !== ownLimitOf(run, resource));
    kills.changedRuns += Number(changed.length > 0);
    kills.killedRuns += Number(changed.some((resource) => (usedBy(run)[resource] ?? 0) > advice[resource]!));
  }
  return kills;
}

function groupOf(runs: CountedRun[]): Group {
  const measured = runs.map(({ run }) => sumsOf(run)).filter(({ coreSeconds }) => coreSeconds > 0);
  const idleCoreSeconds = measured.length > 0 ? sum(measured.map((sums) => sums.idleCoreSeconds)) : undefined;
  return { ...totalOf(runs), idleCoreSeconds };
}
