import type { SucceededEvent, TaskEvent } from "@runcast/contract";
import { hasDecision, ownLimitOf as ownBesideAdvice, sumsOf } from "@runcast/decisions";
import { type Resource, usedBy } from "@runcast/model";

/** In the order in which they are reported. */
export const RESOURCES: readonly Resource[] = ["memoryBytes", "seconds"];

/** The limits of a run's first attempt. One that is absent or null was declined. */
export type Limits = Partial<Record<Resource, number | null>>;

export const POLICIES = ["own", "ruleOfThumb", "runcast"] as const;
export type Policy = (typeof POLICIES)[number];

/** What one policy would have cost. */
export interface Cost {
  /** By every attempt, in the account's unit. */
  reserved: number;
  /** Runs whose limit it chose. The others kept their own. */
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

/** A resource is absent where no run could be counted. */
export type Accounts = Partial<Record<Resource, Account>>;

/** A task that never asked Runcast ran under its own limits. */
export const ownLimitOf = (event: TaskEvent, resource: Resource) =>
  hasDecision(event) ? ownBesideAdvice(event, resource) : event.limits?.[resource] || undefined;

/**
 * One run's account. The policies are compared on the same runs: those that state a limit, or, in a history that states
 * none, those for which both of the others have one. Undefined for any other run.
 */
export function accountOf(
  run: SucceededEvent,
  resource: Resource,
  { ruleOfThumb, runcast }: Record<Exclude<Policy, "own">, Limits>,
  hasOwnLimits: boolean,
): Account | undefined {
  const [need, own] = [usedBy(run)[resource], ownLimitOf(run, resource)];
  if (need === undefined || !(hasOwnLimits ? own : ruleOfThumb[resource] && runcast[resource])) return undefined;
  const costOf = (limit?: number | null) =>
    costUnder(run, resource, own, limit === own ? undefined : limit || undefined);
  return {
    runs: 1,
    used: costUnder(run, resource).reserved,
    own: hasOwnLimits ? { ...costOf(), limitedRuns: 1, reservedByOthers: 0 } : undefined,
    ruleOfThumb: costOf(ruleOfThumb[resource]),
    runcast: costOf(runcast[resource]),
  };
}

/** As `runcast savings` counts a task in log-only mode, so that the two agree. */
function costUnder(run: SucceededEvent, resource: Resource, own = 0, limit?: number): Cost {
  // The run succeeded, so where it passed its own limit, that limit was not enforced.
  const limits = { [resource]: Math.max(own, usedBy(run)[resource]!, Number.MIN_VALUE) };
  const { wouldHave } = sumsOf({ ...run, limits, ownLimits: limits, advice: { mode: "log-only", [resource]: limit } });
  const { advisedSeconds, advisedByteSeconds, kills, lostSeconds } = wouldHave;
  const reserved = resource === "seconds" ? advisedSeconds : advisedByteSeconds;
  const limitedRuns = Number(limit !== undefined);
  return {
    reserved,
    limitedRuns,
    reservedByOthers: limitedRuns ? 0 : reserved,
    killedRuns: kills,
    retries: kills,
    lostSeconds,
  };
}

export function totalOf(runs: readonly { accounts: Accounts }[]): Accounts {
  const total: Accounts = {};
  for (const { accounts } of runs) {
    for (const resource of RESOURCES) {
      const [sofar, more] = [total[resource], accounts[resource]];
      if (sofar && more) addTo(sofar, more);
      else if (more) total[resource] = structuredClone(more);
    }
  }
  return total;
}

function addTo(total: Account, more: Account): void {
  total.runs += more.runs;
  total.used += more.used;
  for (const policy of POLICIES) {
    const [cost, added] = [total[policy], more[policy]];
    if (cost && added) for (const field of Object.keys(cost) as (keyof Cost)[]) cost[field] += added[field];
  }
}
