import type { RunForecast } from "@runcast/contract";
import {
  MAX_TASK_TYPES_PER_RUN,
  MAX_TASKS_PER_RUN,
  mean,
  quantilesOf,
  type RunLog,
  rounded,
  sum,
} from "@runcast/model";
import { datesIn, isoOf } from "../dates.ts";
import type { Comparison } from "./comparison.ts";
import { holdUpOf } from "./hold-up.ts";
import { type Outlook, outlookOf } from "./outlook.ts";
import { shapeOf } from "./shape.ts";
import { type Outcome, type Survey, type SurveyedRun, succeededIn } from "./survey.ts";
import { weightedMean, weightedQuantile } from "./weighted.ts";
import type { Work } from "./work.ts";

const FEW_RUNS = 3;
const MAX_NAMED = 20;

type Outline = Omit<RunForecast, "state">;

/** The finish time of a run from its events alone. */
export function* forecastRun(
  survey: Survey,
  { log, outcome, deadlineMs }: SurveyedRun,
): Work<{ forecast: RunForecast; outlook?: Outlook }> {
  const outline: Outline = {
    ...emptyAnswer(survey.workflow, log.facts.name, survey.nowMs),
    startedAt: isoOf(log.facts.firstMs),
    deadlineAt: deadlineMs === undefined ? undefined : isoOf(deadlineMs),
    tasks: { finished: succeededIn(shapeOf(log)), running: outcome ? 0 : log.runningCount, pending: 0 },
  };
  if (outcome) return { forecast: ended(outline, log, outcome, deadlineMs) };
  const references = survey.referencesFor(log);
  const secondsToDeadline = deadlineMs === undefined ? undefined : (deadlineMs - survey.nowMs) / 1000;
  if (references.length === 0 || log.facts.isTooLarge) return { forecast: unknowable(outline, log, secondsToDeadline) };

  const outlook = yield* outlookOf(log, references, survey.nowMs);
  const { secondsLeft, scenarios, likeliest, chain } = outlook;
  const quantiles = quantilesOf({ quantile: (level) => weightedQuantile(secondsLeft, level) });
  const meanOf = (valueOf: (scenario: typeof likeliest) => number) =>
    rounded(weightedMean(scenarios.map((scenario) => ({ value: valueOf(scenario), weight: scenario.weight }))));
  const { holdingUp, isStalled } = holdUpOf(outlook);
  const unstarted = likeliest.comparison.stages.map(({ pending, running }) => {
    return pending + running.filter(({ span }) => !span.attempt).length;
  });
  const warnings = warningsOn(log, references, likeliest.comparison);
  const forecast: RunForecast = {
    ...outline,
    state: isStalled ? "stalled" : "running",
    seconds: quantiles.p50,
    remainingSeconds: quantiles.p50,
    quantiles,
    finishAt: datesIn(quantiles, survey.nowMs),
    deadlineChance: secondsToDeadline === undefined ? undefined : chanceWithin(outlook, secondsToDeadline),
    progress: meanOf(({ comparison }) => progressOf(comparison)),
    pace: meanOf(({ pace }) => pace),
    size: meanOf(({ comparison }) => comparison.size),
    holdingUp,
    criticalPath: chain.map(({ stage: { task }, seconds, behind }) => {
      return { id: task, task, seconds: rounded(seconds - (behind?.seconds ?? 0)) };
    }),
    criticalPathSeconds: rounded(chain.at(-1)?.seconds ?? 0),
    tasks: { ...outline.tasks, pending: sum(unstarted) },
    earlierRuns: references.length,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
  return { forecast, outlook };
}

export function unknownRun(workflow: string, run: string, nowMs: number): RunForecast {
  const warnings = ["unknown-run: no event of this workflow has named this run, or it ended long ago"];
  return { ...emptyAnswer(workflow, run, nowMs), state: "unknown", warnings };
}

function emptyAnswer(workflow: string, run: string, nowMs: number): Outline {
  return {
    workflow,
    run,
    at: isoOf(nowMs),
    seconds: null,
    remainingSeconds: null,
    criticalPath: [],
    criticalPathSeconds: 0,
    tasks: { finished: 0, running: 0, pending: 0 },
    earlierRuns: 0,
  };
}

function ended(outline: Outline, { facts }: RunLog, outcome: Outcome, deadlineMs: number | undefined): RunForecast {
  const quantiles = { p05: 0, p50: 0, p95: 0 };
  const hasSucceeded = outcome === "succeeded";
  return {
    ...outline,
    state: "ended",
    outcome,
    endedAt: isoOf(facts.lastMs),
    seconds: 0,
    remainingSeconds: 0,
    quantiles,
    finishAt: datesIn(quantiles, facts.lastMs),
    progress: hasSucceeded ? 1 : undefined,
    deadlineChance: deadlineMs === undefined ? undefined : Number(hasSucceeded && facts.lastMs <= deadlineMs),
  };
}

function unknowable(outline: Outline, log: RunLog, secondsToDeadline: number | undefined): RunForecast {
  const unstarted = plannedButUnseen(log, []);
  const warning = log.facts.isTooLarge
    ? `too-large: the run has over ${MAX_TASKS_PER_RUN} tasks or ${MAX_TASK_TYPES_PER_RUN} task types`
    : log.facts.graph
      ? "first-run: no earlier run of this workflow has succeeded, so how long its tasks take is not known"
      : "first-run: no earlier run of this workflow has succeeded, so which tasks are still to come is not known";
  return {
    ...outline,
    state: "running",
    deadlineChance: secondsToDeadline !== undefined && secondsToDeadline < 0 ? 0 : undefined,
    tasks: { ...outline.tasks, pending: unstarted.length },
    unknown:
      unstarted.length > 0 ? unstarted.map((task) => ({ workflow: outline.workflow, task, tasks: 1 })) : undefined,
    warnings: [warning],
  };
}

function chanceWithin({ secondsLeft }: Outlook, seconds: number): number {
  return rounded(weightedMean(secondsLeft.map(({ value, weight }) => ({ value: Number(value <= seconds), weight }))));
}

function progressOf({ stages }: Comparison): number {
  const workOf = ({ usual, tasks }: (typeof stages)[number]) => (usual ? tasks * mean(usual.seconds) : 0);
  return weightedMean(stages.map((stage) => ({ value: stage.fraction, weight: workOf(stage) })));
}

function warningsOn(log: RunLog, references: RunLog[], { stages }: Comparison): string[] {
  const isNew = (task: string) => references.every((reference) => !shapeOf(reference).stages.has(task));
  const newTasks = [...stages.map(({ task }) => task), ...plannedButUnseen(log, references)].filter(isNew);
  const growing = stages.find(({ isGrowing }) => isGrowing);
  return [
    ...(references.length < FEW_RUNS ? [`few-runs: it rests on ${references.length} of the workflow's runs`] : []),
    ...(log.facts.reportsStarts ? [] : ["no-start-events: which tasks are running is inferred from earlier runs"]),
    ...(growing ? [`larger-run: ${growing.task} has more tasks than before, and more may come`] : []),
    ...newTasks.slice(0, MAX_NAMED).map((task) => `new-task: ${task} is in no earlier run, so it may add time`),
  ];
}

/** Task types in the engine's graph that have not started, and that the earlier runs' graphs did not have. */
function plannedButUnseen(log: RunLog, references: RunLog[]): string[] {
  const earlier = references.flatMap(({ facts }) => facts.graph ?? []);
  const known = new Set([...earlier, ...log.running(), ...shapeOf(log).spans].map(({ task }) => task));
  return (log.facts.graph ?? []).map(({ task }) => task).filter((task) => !known.has(task));
}
