import { DEFAULT_RISK, isSucceeded, type LimitTally, type TaskEvent, type TaskSpec } from "@runcast/contract";
import { workKey } from "../context/own-history.ts";
import { type Distribution, type Estimate, quantileOf } from "../estimate.ts";
import type { Warning } from "../familiarity.ts";
import { LOGITS } from "../fit/calibration.ts";
import { toLog } from "../fit/log-scale.ts";
import { clamp } from "../statistics.ts";

export const RESOURCES = ["seconds", "memoryBytes"] as const;
export type Resource = (typeof RESOURCES)[number];
export type PerResource<T> = Record<Resource, T>;
export type Limits = Partial<PerResource<number>>;

const MIN_RUNS = 10;
/** The largest of fewer runs than this says too little to bound anything. */
const MIN_RUNS_FOR_TAIL = 5;
/** Slurm and Snakemake count whole minutes and megabytes. */
const STEP: PerResource<number> = { seconds: 60, memoryBytes: 2 ** 20 };
/** Engines sample memory, so short tasks report too little or none; a shell and a container need about this much. */
const MINIMUM: PerResource<number> = { seconds: 60, memoryBytes: 128 * 2 ** 20 };
/** Runs that were all alike do not promise that the next will be. */
const MIN_HEADROOM = 1.1;
/** The usual rule of thumb is the largest use seen plus a fifth. */
const LARGEST_HEADROOM = 1.2;
/** The largest use is remembered for between one and two blocks of this many runs. */
const BLOCK_RUNS = 1_000;
/** A task larger than any seen may still take this many times its median. */
const MIN_CEILING_FACTOR = 4;
/** A killed run says only that more was needed. Doubling finds enough in few attempts. */
const KILL_FACTOR = 2;
const MAX_KILLS = 32;
/** A kill is put down to a hang or a bad node once the same work has fitted under that limit this often. */
const RUNS_TO_FORGIVE = 20;
/** Each run past the advice raises its whole task type's limit by this, on the log scale. 100 runs within undo it. */
const RAISE_STEP = 0.15;
const MAX_RAISE = Math.log(4);
/** A kill at a limit below this share of the advice, and below the largest use, says nothing against the advice. */
const TELLING_SHARE = 0.8;

/** What the fold remembers of one task type's use of one resource. Plain JSON, and never changed in place. */
export interface LimitRecord {
  tally: LimitTally;
  /** Succeeded runs that reported their use. */
  measured: number;
  largest: [earlierBlock: number, thisBlock: number];
  logRaise: number;
  kills: { work: number; limit: number; fittedSince: number }[];
}

/** All that a limit for one task is worked out from. */
export interface Demand extends Omit<LimitRecord, "kills" | "largest"> {
  need?: Distribution;
  /** Where inputs were left out, the limit must do for any of those seen. */
  floor: number;
  /** The highest limit at which this same work was lately killed. */
  killedAt?: number;
}

export interface Advice {
  /** Absent where there is too little history and no kill to go by. */
  limit?: number;
  /** Present where the history is too short: how many runs this risk takes. */
  runsNeeded?: number;
  isRaisedByKill: boolean;
}

export function perResource<T>(valueFor: (resource: Resource) => T): PerResource<T> {
  return { seconds: valueFor("seconds"), memoryBytes: valueFor("memoryBytes") };
}

export const NO_LIMIT_RECORDS = perResource(
  (): LimitRecord => ({
    tally: { checked: 0, exceeded: 0, killed: 0 },
    measured: 0,
    largest: [0, 0],
    logRaise: 0,
    kills: [],
  }),
);

export function demandsOf(
  spec: TaskSpec,
  records: PerResource<LimitRecord>,
  needs: Partial<PerResource<Distribution>>,
  warnings: Warning[] = [],
): PerResource<Demand> {
  const lacksInputs = warnings.some(({ code }) => code === "missing-input");
  return perResource((resource) => {
    const { tally, measured, largest, logRaise, kills } = records[resource];
    const work = kills.length > 0 ? workKey(spec) : undefined;
    const killedAt = kills.find((kill) => kill.work === work)?.limit;
    const floor = lacksInputs ? LARGEST_HEADROOM * Math.max(...largest) : 0;
    return { tally, measured, logRaise, need: needs[resource], floor, killedAt };
  });
}

/**
 * A far quantile is a rare error times a spread, on the log scale, and can come out at centuries. Whatever the model,
 * one run in n + 1 passes the largest of n, so beyond that the tail is held under a Pareto tail of index 2.
 */
export function withPlausibleTail(estimate: Estimate, { measured, largest }: LimitRecord): Estimate {
  if (measured < MIN_RUNS_FOR_TAIL) return estimate;
  const { offset, centre, above } = estimate;
  const least = MIN_CEILING_FACTOR * quantileOf(estimate, 0.5);
  if (quantileOf(estimate, 0.999) <= least) return estimate;
  const calibration = estimate.calibration.map((score, index) => {
    if (score <= 0) return score;
    const reach = Math.sqrt(Math.exp(LOGITS[index]!) / Math.min(measured, BLOCK_RUNS));
    const ceiling = Math.max(least, Math.max(...largest) * Math.max(LARGEST_HEADROOM, reach));
    return Math.min(score, (toLog(ceiling, offset) - centre) / above);
  });
  return { ...estimate, calibration };
}

/** Either limit can kill a run, so the two share the risk. */
export function adviseLimits(demands: PerResource<Demand>, risk: number): PerResource<Advice> {
  // The tail is extrapolated at most ten times further than the history reaches.
  const runsNeeded = Math.max(MIN_RUNS, Math.round(0.1 / risk));
  const isKnown = ({ need, measured }: Demand) => need !== undefined && measured >= runsNeeded;
  const level = 1 - risk / (RESOURCES.filter((resource) => isKnown(demands[resource])).length || 1);
  return perResource((resource) => {
    const { need, floor, logRaise, killedAt = 0 } = demands[resource];
    const afterKill = KILL_FACTOR * killedAt;
    if (!need || !isKnown(demands[resource])) {
      return {
        limit: afterKill ? roundedUp(afterKill, resource) : undefined,
        runsNeeded,
        isRaisedByKill: afterKill > 0,
      };
    }
    const usual = Math.max(need.quantile(level), MIN_HEADROOM * need.quantile(0.5), floor) * Math.exp(logRaise);
    return { limit: roundedUp(Math.max(usual, afterKill), resource), isRaisedByKill: afterKill > usual };
  });
}

function roundedUp(amount: number, resource: Resource): number {
  return Math.max(MINIMUM[resource], Math.ceil(amount / STEP[resource]) * STEP[resource]);
}

export function usedBy({ durationSeconds, usage }: TaskEvent): Limits {
  return { seconds: durationSeconds, memoryBytes: usage?.peakMemoryBytes };
}

export function resourceThatKilled({ endReason }: TaskEvent): Resource | undefined {
  return endReason === "timeout" ? "seconds" : endReason === "memory" ? "memoryBytes" : undefined;
}

/** Learns how a finished run fared. `advised` is what it would have been told at the default risk. */
export function withOutcome(
  records: PerResource<LimitRecord>,
  event: TaskEvent,
  advised: Limits = {},
): PerResource<LimitRecord> {
  const used = usedBy(event);
  if (isSucceeded(event)) return perResource((each) => withUse(records[each], event, used[each], advised[each]));
  const resource = resourceThatKilled(event);
  if (!resource) return records;
  const wholeMachine = resource === "memoryBytes" ? event.machine?.memoryBytes : undefined;
  // A limit of zero is how engines write "none".
  const limit = event.limits?.[resource] || wholeMachine || used[resource] || 0;
  return { ...records, [resource]: withKill(records[resource], workKey(event), limit, advised[resource]) };
}

function withUse(record: LimitRecord, spec: TaskSpec, used?: number, advised?: number): LimitRecord {
  if (used === undefined) return record;
  const { checked, exceeded, killed } = record.tally;
  const [earlierBlock, thisBlock] = record.largest;
  const isOver = advised !== undefined && used > advised;
  const work = record.kills.length > 0 ? workKey(spec) : undefined;
  return {
    tally: { checked: checked + Number(advised !== undefined), exceeded: exceeded + Number(isOver), killed },
    measured: record.measured + 1,
    largest: record.measured % BLOCK_RUNS === 0 ? [thisBlock, used] : [earlierBlock, Math.max(thisBlock, used)],
    logRaise: nextRaise(record, isOver),
    kills: record.kills
      .map((kill) => (kill.work === work && used < kill.limit ? { ...kill, fittedSince: kill.fittedSince + 1 } : kill))
      .filter(({ fittedSince }) => fittedSince < RUNS_TO_FORGIVE),
  };
}

/** Where the advice is followed, runs that need more never succeed, so no model learns of them. Their kills tell. */
function withKill(record: LimitRecord, work: number, limit: number, advised?: number): LimitRecord {
  const earlier = record.kills.find((kill) => kill.work === work);
  const kill = { work, limit: Math.max(limit, earlier?.limit ?? 0), fittedSince: 0 };
  const isTelling = advised !== undefined && limit >= Math.min(TELLING_SHARE * advised, Math.max(...record.largest));
  return {
    ...record,
    tally: { ...record.tally, killed: record.tally.killed + 1 },
    logRaise: isTelling ? nextRaise(record, true) : record.logRaise,
    kills: [...record.kills.filter((other) => other !== earlier), kill].slice(-MAX_KILLS),
  };
}

function nextRaise({ logRaise }: LimitRecord, isOver: boolean): number {
  return clamp(logRaise + RAISE_STEP * (Number(isOver) - DEFAULT_RISK), 0, MAX_RAISE);
}
