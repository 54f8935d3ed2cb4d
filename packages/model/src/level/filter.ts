import { pushLatest } from "../numbers/collections.ts";
import { clamp, median } from "../numbers/statistics.ts";

// The level is how much longer than the learner says a task takes at present, on the log scale:
//
//   error = effect of the task type + effect of the workflow run + effect of the host + noise
//
// A Kalman filter follows the three effects. Page's cumulative sums over its errors find what it cannot follow.

/** One run moves the level as if it were at most this many deviations off. */
const MAX_PULL = 2;
/** One run counts for at most this many deviations of evidence, so that it takes several to make a change. */
const MAX_SURPRISE = 4;
/** Four runs that are far off reach this, and an honest model needs thousands. */
const ALARM = 11;
/** What each sum lets pass per run. Honest errors average 0 with a sign, and 0.8 without. */
const ALLOWANCE = 0.8;
/** Tasks that start together end in order of duration, so only their errors far out in the tail are evidence. */
const ALLOWANCE_IN_BATCH = 3;
/** A change is measured by this many of the latest runs. */
export const CHANGE_RUNS = 5;
/** Errors well below this are no drift, however steady the task was. */
export const MATERIAL_DEVIATION = 0.1;
const MAX_GROUPS = 100;

const KINDS = ["slower", "faster", "erratic"] as const;
export type ChangeKind = (typeof KINDS)[number];

type Effect = [mean: number, variance: number];

/** Variances on the log scale, which training chooses. */
export interface Variances {
  noise: number;
  /** Added to the task type's effect with each run, and with each new workflow run. */
  step: number;
  runStep: number;
  /** Of a new workflow run's own effect, and a new host's. */
  run: number;
  host: number;
  /** Added to a host's effect with each run there. */
  hostStep: number;
}

/** Plain JSON. */
export interface Level {
  variances: Variances;
  type: Effect;
  /** Oldest first. The keys have a prefix, so that no name is special to an object. */
  runs: Record<string, Effect>;
  hosts: Record<string, Effect>;
  /** For each of `KINDS`: the cumulative sum, the runs in it, and the time and the level of the first. */
  evidence: [total: number, runs: number, sinceMs: number, level: number][];
  /** Of the learner alone. */
  latestErrors: number[];
}

/** The groups that a task belongs to. */
export interface Place {
  run?: string;
  host?: string;
  /** Further variance of the workflow run's effect, where that run is unlike earlier ones. */
  strangeness?: number;
}

export interface Observation extends Place {
  /** log(actual / learner's median). */
  error: number;
  atMs: number;
  isInBatch: boolean;
}

export interface Change {
  kind: ChangeKind;
  sinceMs: number;
  runs: number;
  /** Whether the level was left where it was. */
  isInBatch: boolean;
  /** How far the level has moved since. 0 where the task became erratic. */
  shift: number;
}

export function placeOf({ run, machine }: { run?: string; machine?: { host?: string } }, strangeness = 0): Place {
  return { run: run && `:${run}`, host: machine?.host && `:${machine.host}`, strangeness };
}

export function newLevel(variances: Variances, mean = 0): Level {
  return { variances, type: [mean, 0], runs: {}, hosts: {}, evidence: KINDS.map(() => [0, 0, 0, 0]), latestErrors: [] };
}

/** The level for a task, and the variance of that figure. */
export function levelAt(level: Level, { run, host, strangeness = 0 }: Place): Effect {
  const { variances, type } = level;
  const ofRun = run === undefined ? undefined : level.runs[run];
  const ofHost = host === undefined ? undefined : level.hosts[host];
  const newRun = run === undefined ? 0 : variances.run + variances.runStep + strangeness;
  return [
    type[0] + (ofRun?.[0] ?? 0) + (ofHost?.[0] ?? 0),
    type[1] + (ofRun?.[1] ?? newRun) + (ofHost?.[1] ?? variances.host),
  ];
}

/**
 * Takes in one finished run, and gives the change that it has revealed, if any. `deviation` is what the learner
 * expected of its error. Infinity makes the run no evidence of a change.
 */
export function observe(level: Level, observation: Observation, deviation: number): Change | undefined {
  const { variances, type } = level;
  const { run, host, strangeness = 0 } = observation;
  if (run !== undefined && !(run in level.runs)) type[1] += variances.runStep;
  const ofRun = run === undefined ? [0, 0] : effectIn(level.runs, run, variances.run + strangeness);
  const ofHost = host === undefined || variances.host === 0 ? [0, 0] : effectIn(level.hosts, host, variances.host);

  const before = type[0] + ofRun[0]! + ofHost[0]!;
  const error = observation.error - before;
  const doubt = type[1] + ofRun[1]! + ofHost[1]!;
  const total = doubt + variances.noise;
  const pull = clamp(error, -MAX_PULL * Math.sqrt(total), MAX_PULL * Math.sqrt(total));
  update(type, pull, total, variances.step);
  update(ofRun, pull, total, 0);
  update(ofHost, pull, total, variances.hostStep);

  if (deviation === Infinity) return undefined;
  pushLatest(level.latestErrors, observation.error, CHANGE_RUNS);
  const surprise = error / Math.max(MATERIAL_DEVIATION, Math.sqrt(deviation ** 2 + doubt));
  const found = weigh(level, clamp(surprise, -MAX_SURPRISE, MAX_SURPRISE), before, observation);
  return found === undefined ? undefined : jump(level, found, observation);
}

/** Each effect takes its share of the error, by how unsure it was. */
function update(effect: number[], pull: number, total: number, step: number): void {
  const gain = effect[1]! / total;
  effect[0]! += gain * pull;
  effect[1] = effect[1]! * (1 - gain) + step;
}

function effectIn(effects: Record<string, Effect>, key: string, variance: number): Effect {
  const known = effects[key];
  if (known) return known;
  const keys = Object.keys(effects);
  if (keys.length >= MAX_GROUPS) delete effects[keys[0]!];
  return (effects[key] = [0, variance]);
}

/** Adds a surprise to the cumulative sums, and gives the index of one that has reached the alarm. */
function weigh(
  { evidence }: Level,
  surprise: number,
  before: number,
  { atMs, isInBatch }: Observation,
): number | undefined {
  const allowance = isInBatch ? ALLOWANCE_IN_BATCH : ALLOWANCE;
  for (let kind = 0; kind < KINDS.length; kind++) {
    const sum = evidence[kind]!;
    const step = kind === 0 ? surprise : kind === 1 ? -surprise : Math.abs(surprise) - ALLOWANCE;
    if (sum[0] === 0) [sum[1], sum[2], sum[3]] = [0, atMs, before];
    sum[0] = Math.max(0, sum[0] + step - allowance);
    sum[1]++;
    if (sum[0] >= ALARM) return kind;
  }
  return undefined;
}

/** After a change the level starts again from the latest runs. */
function jump(level: Level, found: number, observation: Observation): Change {
  const [, runs, sinceMs, before] = level.evidence[found]!;
  const { isInBatch } = observation;
  const typical = median(level.latestErrors.slice(-runs));
  for (const sum of level.evidence) sum[0] = 0;
  if (!isInBatch) level.type[1] = Math.max(level.type[1], level.variances.noise / 2);
  const shift = typical - before;
  if (KINDS[found] === "erratic" || Math.abs(shift) < MATERIAL_DEVIATION)
    return { kind: "erratic", sinceMs, runs, isInBatch, shift: 0 };
  // The last runs of a batch are its longest, and no guide to the next. Training, which goes by starts, will tell.
  if (!isInBatch) level.type[0] += typical - levelAt(level, observation)[0];
  return { kind: shift > 0 ? "slower" : "faster", sinceMs, runs, isInBatch, shift };
}

/** Whether evidence of a change is building up. */
export function isSuspicious({ evidence }: Level): boolean {
  return evidence.some(([total]) => total > ALARM / 4);
}

/**
 * Whether a run's place in the order of finish may be due to its duration: it started before an earlier finisher, or
 * within a quarter of a duration after it.
 */
export function startedInBatch(startedAtMs: number | undefined, latestStartMs: number, seconds: number): boolean {
  return startedAtMs !== undefined && startedAtMs < latestStartMs + (1000 * seconds) / 4;
}
