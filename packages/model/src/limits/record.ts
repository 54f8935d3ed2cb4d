import { type LimitTally, type TaskEvent, type TaskSpec } from "@runcast/contract";
import { namesItsWork, workHash } from "../features/features.ts";
import { hashText } from "../numbers/hash.ts";
import { PARAMETERS } from "../parameters.ts";
import { killOf } from "./kills.ts";

const P = PARAMETERS.limits;

export const RESOURCES = ["seconds", "memoryBytes"] as const;
export type Resource = (typeof RESOURCES)[number];
export type PerResource<T> = Record<Resource, T>;
export type Limits = Partial<PerResource<number>>;

export function perResource<T>(valueFor: (resource: Resource) => T): PerResource<T> {
  return { seconds: valueFor("seconds"), memoryBytes: valueFor("memoryBytes") };
}

export function usedBy(event: TaskEvent): Limits {
  return {
    seconds: event.durationSeconds,
    memoryBytes: event.usage?.peakMemoryBytes,
  };
}

/** Over the runs that stated a limit: seconds, or byte-seconds. A run without advice counts its own limit as advised. */
export interface Savings {
  used: number;
  requested: number;
  advised: number;
}

/** What the fold remembers of one task type's use of one resource. Plain JSON. */
export interface UseRecord {
  tally: LimitTally;
  savings: Savings;
  /** Succeeded runs that reported their use. */
  measured: number;
  /** The largest use is remembered for between one and two blocks of runs. */
  largest: [earlierBlock: number, thisBlock: number];
  runsInBlock: number;
  /** A hash for each different work that used about the largest amount. */
  atLargest: number[];
  /** The highest limit that a run has outgrown. One that stated no limit would have outgrown any below its use. */
  outgrown: number;
  /** The largest ratios of use to predicted median among the latest runs, largest first. */
  excesses: { ratio: number; atRun: number }[];
  /** Work that was killed, and has not since fitted. */
  kills: { work: number[]; limit: number; fittedSince: number }[];
  /** The kills since the last run that succeeded. */
  streak?: { kills: number; limit: number };
}

export function newUseRecord(): UseRecord {
  return {
    tally: { checked: 0, exceeded: 0, killed: 0 },
    savings: { used: 0, requested: 0, advised: 0 },
    measured: 0,
    largest: [0, 0],
    runsInBlock: 0,
    atLargest: [],
    outgrown: 0,
    excesses: [],
    kills: [],
  };
}

export const largestUse = ({ largest }: UseRecord) => Math.max(largest[0], largest[1]);

/** A hash for each thing that names the work. */
function workOf({ version, subject, inputs }: TaskSpec): number[] {
  return [["\0version", version], ["\0subject", subject], ...Object.entries(inputs ?? {})]
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => hashText(`${name}\0${value}`));
}

/** A request may know less than the event did, such as the account that a batch system fills in. */
function killsOf({ kills }: UseRecord, spec: TaskSpec): UseRecord["kills"] {
  const work = kills.length > 0 ? workOf(spec) : [];
  return kills.filter((kill) => work.every((part) => kill.work.includes(part)));
}

/** The highest limit that this task is known to have outgrown: its own work's, or that of a run of kills. */
export function killedAt(record: UseRecord, spec: TaskSpec): number {
  const { streak, measured } = record;
  const kills = killsOf(record, spec).filter(({ limit }) => namesItsWork(spec) || !isHang(record, limit));
  const ofStreak = streak && (streak.kills >= P.killsInARow || measured === 0) ? streak.limit : 0;
  return Math.max(ofStreak, ...kills.map(({ limit }) => limit));
}

/** Far above all that ever succeeded. It says nothing of other work, and one run of the same that fits clears it. */
const isHang = (record: UseRecord, limit: number) => record.measured > 0 && limit > P.hangFactor * largestUse(record);

interface Outcome {
  /** What was predicted and advised for the run. */
  median: Limits;
  advised?: Limits;
  /** A backfill, which must not push the present out of the record. */
  isOld: boolean;
}

export function learnUse(records: PerResource<UseRecord>, event: TaskEvent, { median, advised, isOld }: Outcome): void {
  const uses = usedBy(event);
  for (const resource of RESOURCES) {
    const [record, used, limit, own] = [
      records[resource],
      uses[resource],
      advised?.[resource],
      event.limits?.[resource],
    ];
    if (!isOld) record.streak = undefined;
    if (used === undefined) continue;
    record.measured++;
    if (!isOld && ++record.runsInBlock > P.blockRuns)
      [record.largest, record.runsInBlock] = [[record.largest[1], 0], 1];
    if (resource === "memoryBytes") notePlateau(record, event, used);
    record.largest[1] = Math.max(record.largest[1], used);
    if (used > (own ?? 0)) record.outgrown = Math.max(record.outgrown, own || used);
    if (record.kills.length > 0) forgiveKills(record, event, used);
    if (!advised) continue;
    if (limit !== undefined && median[resource] !== undefined)
      noteExcess(record, used / Math.max(P.minimum[resource], median[resource]));
    record.tally.checked += Number(limit !== undefined);
    record.tally.exceeded += Number(used > (limit ?? Infinity));
    if (!own) continue;
    const weight = resource === "seconds" ? 1 : event.durationSeconds!;
    record.savings.used += weight * used;
    record.savings.requested += weight * Math.max(own, used);
    record.savings.advised += weight * reservedWithRetries(limit ?? Math.max(own, used), used, resource);
  }
}

/** All that a run reserves if it starts with `limit` and doubles that after each kill. */
export function reservedWithRetries(limit: number, need: number, resource: Resource): number {
  let reserved = 0;
  for (; limit < need; limit *= P.retryFactor) reserved += P.lostShare[resource] * limit;
  return reserved + limit;
}

function notePlateau(record: UseRecord, event: TaskEvent, used: number): void {
  const largest = largestUse(record);
  if (used > largest * (1 + P.plateauWidth)) record.atLargest = [];
  if (used < largest * (1 - P.plateauWidth) || record.atLargest.length >= P.plateauWorks) return;
  const work = workHash({ subject: event.subject, inputs: event.inputs });
  if (!record.atLargest.includes(work)) record.atLargest.push(work);
}

function noteExcess(record: UseRecord, ratio: number): void {
  const { excesses, measured } = record;
  const isFresh = ({ atRun }: { atRun: number }) => measured - atRun < P.excessRuns;
  if (excesses.length === P.keptExcesses && ratio <= excesses.at(-1)!.ratio && excesses.every(isFresh)) return;
  record.excesses = [...excesses.filter(isFresh), { ratio, atRun: measured }]
    .sort((a, b) => b.ratio - a.ratio)
    .slice(0, P.keptExcesses);
}

/** A kill is put down to a hang or a bad node once the same work has fitted under that limit a few times. */
function forgiveKills(record: UseRecord, event: TaskEvent, used: number): void {
  for (const kill of killsOf(record, event)) {
    if (used < kill.limit && (++kill.fittedSince >= P.runsToForgive || isHang(record, kill.limit)))
      record.kills = record.kills.filter((other) => other !== kill);
  }
}

/** Where the advice is followed, runs that need more never succeed. Only their kills tell of them. */
export function learnKill(records: PerResource<UseRecord>, event: TaskEvent, isOld: boolean): void {
  const { resource, limit: statedLimit } = killOf(event)!;
  const [record, minimum] = [records[resource], P.minimum[resource]];
  record.tally.killed++;
  const largest = largestUse(record);
  const limit = statedLimit || largest;
  // No limit is enough for a hang or a leak, and doubling after each would go on for ever.
  if (isOld || limit === 0 || (record.measured > 0 && limit > P.hopelessFactor * Math.max(largest, minimum))) return;
  if (limit >= largest) record.atLargest = [];
  if (!isHang(record, limit)) record.outgrown = Math.max(record.outgrown, limit);
  record.streak = { kills: (record.streak?.kills ?? 0) + 1, limit: Math.max(limit, record.streak?.limit ?? 0) };
  const work = workOf(event);
  const earlier = killsOf(record, event).find((kill) => kill.work.length === work.length);
  const kill = { work, limit: Math.max(limit, earlier?.limit ?? 0), fittedSince: 0 };
  record.kills = [...record.kills.filter((other) => other !== earlier), kill].slice(-P.keptKills);
}
