import { DEFAULT_RISK } from "@runcast/contract";
import type { Distribution } from "../intervals/estimate.ts";
import { indexOfLeast, sum } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import {
  type Limits,
  largestUse,
  type PerResource,
  perResource,
  type Resource,
  reservedWithRetries,
  type UseRecord,
} from "./record.ts";

const P = PARAMETERS.limits;

/** All that one limit for one task is worked out from. */
export interface Demand {
  need?: Distribution;
  record: UseRecord;
  /** Then the limit must do for any of the inputs seen. */
  lacksInputs: boolean;
  /** The request has something that no run had. */
  isUnfamiliar: boolean;
  /** The highest limit that this task is known to have outgrown, or 0. */
  killedAt: number;
  /** The task type's other tasks that are running. */
  running: { count: number; longestSeconds: number };
}

export interface Wishes {
  risk?: number;
  goal?: "risk" | "least-waste";
  /** What the task would ask for without us. */
  limits?: Limits;
  ceiling?: Limits;
}

export interface Advice {
  /** Absent where there is too little history and no kill to go by. */
  limit?: number;
  /** For each further attempt after a kill at this limit. */
  retries: number[];
  /** Present where the history is too short: how many runs this risk takes. */
  runsNeeded?: number;
  /** What decided the limit, if the stated risk did not. */
  boundBy?: "kill" | "own-limit" | "ceiling";
}

export function adviseLimits(demands: PerResource<Demand>, wishes: Wishes = {}): PerResource<Advice> {
  const { risk = DEFAULT_RISK, goal } = wishes;
  // The tail is extrapolated at most ten times further than the history reaches.
  const runsNeeded = Math.max(P.minRuns, Math.round(0.1 / risk));
  const isKnown = perResource(
    (resource) => demands[resource].need !== undefined && demands[resource].record.measured >= runsNeeded,
  );
  return perResource((resource) => {
    const demand = demands[resource];
    // Either limit can kill a run. Spare time is cheap, so memory gets most of the risk.
    const share = resource === "memoryBytes" && !isKnown.seconds ? 1 : P.riskShare[resource];
    const safe = isKnown[resource] ? safeLimit(demand, resource, risk * share) : undefined;
    const isFrugal = goal === "least-waste" && resource === "memoryBytes" && demand.need;
    const wanted = isFrugal ? leastWaste(demand) : safe;
    return {
      ...bounded(wanted, safe, demand, resource, wishes),
      runsNeeded: wanted ? undefined : runsNeeded,
    };
  });
}

/** The largest of several guards, each against another way in which the model's own tail can be too short. */
function safeLimit(demand: Demand, resource: Resource, risk: number): number {
  const { need, record, lacksInputs, running } = demand;
  const median = Math.max(P.minimum[resource], need!.quantile(0.5));
  // Conformal prediction: of n earlier ratios of use to prediction, the next passes the k-th largest k times in n + 1.
  const excess = record.excesses[Math.max(0, Math.floor(risk * Math.min(record.measured, P.excessRuns)) - 1)];
  const limit = Math.max(
    need!.quantile(1 - risk),
    Math.min(median * (excess?.ratio ?? 0), largestUse(record)),
    lacksInputs ? largestUse(record) : 0,
    // In a batch the short tasks finish first, so the running ones may be all that is known of the long.
    resource === "seconds" && running.count > P.batchShare * record.measured ? running.longestSeconds : 0,
  );
  // The wider a task's range, the less is known of its tail.
  const widened =
    limit *
    Math.max(
      lacksInputs ? P.largestFactor : 1,
      Math.max(1, limit / median / P.narrowRange) ** P.spreadMargin[resource],
    );
  const margin = P.margin[resource] + P.shortHistoryMargin[resource] / Math.sqrt(record.measured);
  if (resource === "seconds") return margin * widened;
  // A wide range stretches the tail far past any run, and spare memory is too dear for that.
  const plausible =
    Math.max(median, largestUse(record)) *
    Math.max(P.largestFactor, P.beyondLargest / Math.sqrt(record.measured * risk));
  return margin * Math.min(widened, demand.isUnfamiliar ? Infinity : plausible, plateauOf(demand));
}

/** Many tools have a heap or a buffer that they fill and never pass. A trend through smaller runs cannot see that. */
function plateauOf({ record, isUnfamiliar }: Demand): number {
  return !isUnfamiliar && record.atLargest.length >= P.plateauWorks ? largestUse(record) : Infinity;
}

/** The first attempt's memory that reserves least in all, over spare room and the attempts that are killed. */
function leastWaste(demand: Demand): number {
  const levels = Array.from({ length: P.wasteLevels }, (_, at) => (at + 0.5) / P.wasteLevels);
  const needs = levels.map((level) =>
    Math.max(P.minimum.memoryBytes, P.wasteMargin * Math.min(demand.need!.quantile(level), plateauOf(demand))),
  );
  // Each kill also costs a wait in the queue, which counts as reserving the usual need a few times over.
  const killCost = P.killCost * needs[needs.length >> 1]!;
  const costOf = (first: number) =>
    sum(needs.map((each) => reservedWithRetries(first, each, "memoryBytes") + (each > first ? killCost : 0)));
  const choices = needs.slice(needs.length >> 1);
  return choices[indexOfLeast(choices.map(costOf))]!;
}

function bounded(
  wanted: number | undefined,
  safe: number | undefined,
  demand: Demand,
  resource: Resource,
  wishes: Wishes,
): Advice {
  // A limit of zero is how engines write "none".
  const own = wishes.limits?.[resource] || undefined;
  const ceiling = wishes.ceiling?.[resource] || Infinity;
  const afterKill = P.retryFactor * demand.killedAt;
  if (wanted === undefined && afterKill === 0) return { retries: [] };

  let limit = roundedUp(wanted ?? own ?? 0, resource);
  let boundBy: Advice["boundBy"];
  if (own && limit > own && !isTooSmall(own, demand)) [limit, boundBy] = [own, "own-limit"];
  if (afterKill > limit) {
    const isOwnEnough = own !== undefined && own > demand.killedAt && own < afterKill;
    [limit, boundBy] = [isOwnEnough ? own : roundedUp(afterKill, resource), "kill"];
  }
  if (limit > ceiling) [limit, boundBy] = [ceiling, "ceiling"];

  // The first retry goes by the history, and from the second on none is below what the task would have asked for.
  const retries: number[] = [];
  for (let last = limit; retries.length < P.retries; ) {
    const least =
      retries.length === 0 ? Math.min(safe ?? 0, own ?? Infinity) : Math.max(own ?? 0, largestUse(demand.record));
    retries.push((last = Math.min(ceiling, roundedUp(Math.max(P.retryFactor * last, least), resource))));
  }
  return { limit, retries, boundBy };
}

/** Evidence, as opposed to caution: runs have outgrown such a limit and this one well may, or it probably will. */
function isTooSmall(own: number, { need, record }: Demand): boolean {
  return need !== undefined && need.quantile(record.outgrown >= own ? P.evidenceLevel : 0.5) > own;
}

function roundedUp(amount: number, resource: Resource): number {
  return Math.max(P.minimum[resource], Math.ceil(amount / P.step[resource]) * P.step[resource]);
}
