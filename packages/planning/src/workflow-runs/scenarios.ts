import { clamp, sum } from "@runcast/model";
import type { Comparison, StageProgress } from "./comparison.ts";
import { typicalLogOf } from "./influence.ts";
import type { Shape } from "./shape.ts";
import { logOf } from "./task-times.ts";
import { weightedMean, weightedQuantile } from "./weighted.ts";

// Slowness is on the log scale, and so is each deviation here.

/** Between the lengths of two runs in a row, until the workflow's own runs tell. */
const ASSUMED_RUN_DEVIATION = 0.05;
/** Now and then something has really changed, such as the storage or the machines, and by about this much. */
const CHANGE = { chance: 0.2, deviation: 0.9 };
/** A run is this much ahead or behind by the mere order of its tasks, when it is over. Earlier it is more. */
const ORDER_DEVIATION = 0.055;
/** Of the time left, beyond what the earlier runs' differences show. */
const BASE_DEVIATION = 0.15;
/** The part of an unexplained delay that a busy run makes up, having only put other tasks first. */
const CATCH_UP = 0.8;
/** Beside the typical stage, or its own typical task. Time lost beyond this is a stall, which says nothing about the stages to come. */
const MAX_STAGE_SLOWDOWN = 1.5;
/** Weights raised to this power give a short stage a voice, and a long one still the louder. */
const SHORT_STAGES_POWER = 1 / 5;
/** Each earlier run counts this much of the one after it. */
const RECENCY = 0.8;

/** How the run goes on, if it follows one earlier run. */
export interface Scenario {
  comparison: Comparison;
  /** The weights of a run's scenarios add up to 1. */
  weight: number;
  /** The factor by which the tasks to come are expected to be slower. */
  pace: number;
  /** The time that the work left takes, at the parallelism that the earlier run reached. */
  workSeconds: number;
  deviation: number;
}

/** The stages' shares added up, and the run's slowness by them. */
interface Standing {
  done: number;
  left: number;
  spent: number;
  slowness: number;
  /** The part of the time so far that went to task types which the earlier run lacks. */
  strangeness: number;
}

/** `comparisons` has the latest of the earlier runs first. */
export function scenariosOf(comparisons: Comparison[]): Scenario[] {
  const runDeviation = runDeviationOf(comparisons.map(({ reference }) => reference.seconds));
  const scenarios = comparisons.map((comparison, age) => {
    const { done, left, spent, slowness, strangeness } = standingOf(comparison);
    const { reference } = comparison;
    const { realShare, likelihood } = judge(slowness, done / (done + left), runDeviation);
    const pace = Math.exp(slowness * realShare);
    // This is 0 for a chain of tasks, which cannot catch up, and nears 1 as more of them run at once.
    const busyness = Math.max(0, 1 - reference.seconds / (reference.work || reference.seconds)) ** 2;
    const room = Math.min((left * pace) / 2, 2 * ORDER_DEVIATION * (done + left) * pace);
    const catchUp = clamp(CATCH_UP * busyness * (spent - done * pace), -room, room);
    const fit = Math.sqrt(likelihood) * (1.01 - strangeness) ** 4;
    return {
      comparison,
      weight: RECENCY ** age * likenessOf(reference, comparisons[0]!.reference) * fit + Number.MIN_VALUE,
      pace,
      workSeconds: left * pace - catchUp,
      deviation: Math.hypot(BASE_DEVIATION / comparisons.length ** 0.3, runDeviation / 2, slowness / 4, strangeness),
    };
  });
  const total = sum(scenarios.map(({ weight }) => weight));
  return scenarios.map((scenario) => ({ ...scenario, weight: scenario.weight / total }));
}

function standingOf({ stages, observed }: Comparison): Standing {
  const begun = stages.filter(({ done }) => done > 0);
  const [done, left] = [sum(begun.map((stage) => stage.done)), sum(stages.map((stage) => stage.left))];
  const weighted = (valueOf: (stage: StageProgress) => number, power: number) =>
    begun.map((stage) => ({ value: valueOf(stage), weight: stage.done ** power }));
  const ratioOf = (stage: StageProgress) => stage.spent / stage.done;
  const typicalRatio = weightedQuantile(weighted(ratioOf, SHORT_STAGES_POWER), 0.5);
  const tellingTimeOf = (stage: StageProgress) => {
    const ratio = Math.min(ratioOf(stage), MAX_STAGE_SLOWDOWN * Math.max(1, typicalRatio, Math.exp(stage.slowness)));
    return stage.done * ratio ** stage.influence;
  };
  const spent = sum(begun.map(tellingTimeOf));
  const byClock = logOf(spent) - logOf(done);
  // Early on the clock has seen only a few long stages, and the short ones have as much to say about those to come.
  const tasksAt = (power: number) => weightedMean(weighted((stage) => stage.slowness * stage.influence, power));
  const shareLeft = left / (done + left || 1);
  return {
    done,
    left,
    spent,
    slowness: byClock + shareLeft * (tasksAt(SHORT_STAGES_POWER) - tasksAt(1)),
    strangeness: sum(stages.map((stage) => (stage.usual ? 0 : stage.spent))) / (observed.elapsed + 1),
  };
}

/** From the differences between neighbours, so that one lasting change does not pass for noise. */
function runDeviationOf(lengths: number[]): number {
  const steps = lengths.slice(1).map((length, at) => Math.abs(logOf(length) - logOf(lengths[at]!)));
  const values = [ASSUMED_RUN_DEVIATION, ...steps].map((value) => ({ value, weight: 1 }));
  return Math.max(ASSUMED_RUN_DEVIATION / 2, weightedQuantile(values, 0.5));
}

/**
 * How much of a measured slowness is real and not noise, and how likely it is beside this earlier run. The prior is a
 * mixture of an ordinary run and a real change, so a small slowness is mostly ignored and a large one believed.
 */
function judge(slowness: number, progress: number, runDeviation: number): { realShare: number; likelihood: number } {
  const noise = ORDER_DEVIATION ** 2 / Math.max(0.001, progress || 0);
  const kinds = [{ chance: 1 - CHANGE.chance, deviation: runDeviation }, CHANGE].map(({ chance, deviation }) => {
    const variance = deviation ** 2 + noise;
    const density = Math.exp(-(slowness ** 2) / (2 * variance)) / Math.sqrt(variance);
    return { value: deviation ** 2 / variance, weight: chance * density };
  });
  return { realShare: weightedMean(kinds), likelihood: sum(kinds.map(({ weight }) => weight)) };
}

/** Runs from before a change that touched most stages count for little, unless the run under way takes after them. */
function likenessOf(reference: Shape, latest: Shape): number {
  const changes = [...reference.stages.values()].flatMap((stage) => {
    const later = latest.stages.get(stage.task);
    return later ? [{ value: typicalLogOf(later) - typicalLogOf(stage), weight: stage.share }] : [];
  });
  return 0.05 + Math.exp(-((weightedQuantile(changes, 0.5) / 0.3) ** 2));
}
