import type { SucceededEvent } from "@runcast/contract";
import { type Resource, sum, usedBy } from "@runcast/model";
import { type Limits, METERING } from "./resources.ts";

export const POLICIES = ["own", "ruleOfThumb", "runcast"] as const;
export type Policy = (typeof POLICIES)[number];

/** A run, with the limits that each policy would have given it. */
export type LimitedRun = { run: SucceededEvent } & Record<Policy, Limits>;

/** What one policy would have cost. */
export interface Cost {
  /** By every attempt, in the account's unit. */
  reserved: number;
  /** Runs for which it had a limit. The others kept their own. */
  limitedRuns: number;
  /** The part of `reserved` that went to those others. */
  reservedByOthers: number;
  killedRuns: number;
  retries: number;
  /** The time that the killed attempts ran for. */
  lostSeconds: number;
}

/** One resource over some runs: byte-seconds for memory, and seconds for time. */
export interface Account {
  runs: number;
  used: number;
  /** Absent where the history states no limits. */
  own?: Cost;
  ruleOfThumb: Cost;
  runcast: Cost;
}

/** Every policy retries alike, so that only first attempts are compared. */
const RETRY_FACTOR = 2;

/**
 * The policies are compared on the same runs: those that state a limit, or, in a history that states none, those for
 * which both of the others have one. Undefined where there is no such run.
 */
export function accountOf(all: readonly LimitedRun[], resource: Resource, hasOwnLimits: boolean): Account | undefined {
  const { weightOf } = METERING[resource];
  const required: Policy[] = hasOwnLimits ? ["own"] : ["ruleOfThumb", "runcast"];
  const runs = all.filter(
    (each) => usedBy(each.run)[resource] !== undefined && required.every((policy) => each[policy][resource]),
  );
  if (runs.length === 0) return undefined;
  return {
    runs: runs.length,
    used: sum(runs.map(({ run }) => usedBy(run)[resource]! * weightOf(run))),
    own: hasOwnLimits ? costOf(runs, resource, "own") : undefined,
    ruleOfThumb: costOf(runs, resource, "ruleOfThumb"),
    runcast: costOf(runs, resource, "runcast"),
  };
}

function costOf(runs: readonly LimitedRun[], resource: Resource, policy: Policy): Cost {
  const { weightOf, killedAfterSeconds, reservedUntilKilled } = METERING[resource];
  const cost: Cost = { reserved: 0, limitedRuns: 0, reservedByOthers: 0, killedRuns: 0, retries: 0, lostSeconds: 0 };
  for (const { run, own, [policy]: limits } of runs) {
    const need = usedBy(run)[resource]!;
    const advised = policy === "own" ? undefined : limits[resource];
    // The run succeeded, so where it passed its own limit, that limit was not enforced.
    let limit = Math.max(1, advised ?? Math.max(own[resource]!, need));
    if (limits[resource]) cost.limitedRuns += 1;
    else cost.reservedByOthers += limit * weightOf(run);
    cost.killedRuns += Number(limit < need);
    for (; limit < need; limit *= RETRY_FACTOR) {
      cost.retries += 1;
      cost.lostSeconds += killedAfterSeconds(run, limit);
      cost.reserved += reservedUntilKilled(run, limit);
    }
    cost.reserved += limit * weightOf(run);
  }
  return cost;
}
