import {
  type Prediction,
  type PredictionRequest,
  type TaskKey,
  type TaskSpec,
  taskKey,
  taskTypeOf,
  USAGE_FIELDS,
} from "@runcast/contract";
import {
  adjusted,
  chanceWithin,
  type Distribution,
  distributionOf,
  type Estimate,
  quantilesOf,
  rounded,
  survivorDistribution,
} from "../calibration/estimate.ts";
import { answerFromSimilar } from "../context/similar-jobs.ts";
import { scopeOf } from "../context/upstream.ts";
import type { Experience } from "../familiarity/experience.ts";
import type { TaskModel } from "../learner/task-model.ts";
import { type ModelSettings, parametersOf } from "../settings.ts";
import type { Shared } from "../state/shared.ts";
import { newTaskState, type TaskState } from "../state/task-state.ts";
import type { WorkflowState } from "../state/workflow-state.ts";
import { type Assessment, assess, type Case, FAR_FACTOR, withinLimit } from "./assessment.ts";
import { firstModelOf } from "./first-model.ts";

const MAX_WARNINGS = 20;

export type ModelLookup = (key: TaskKey) => TaskModel | undefined;

/** What an answer can draw on. */
export interface Sources {
  workflow: WorkflowState;
  models: ModelLookup;
  shared: Shared;
  settings: ModelSettings;
}

export interface Forecast {
  prediction: Prediction;
  /** What the task needs, which may be more than its own limit allows. */
  seconds?: Distribution;
  peakMemoryBytes?: Distribution;
  /** How uncertain the slowness of its whole workflow run still is, as a deviation on the log scale. 0 until known. */
  runDeviation(): number;
  /** Its workflow's finished runs, for `adviseLimits`. */
  experience: Experience;
}

/** Gathers what bears on a task that starts at `beforeMs`. */
export function caseOf(
  spec: TaskSpec,
  key: TaskKey,
  task: TaskState,
  beforeMs: number,
  isTimed: boolean,
  sources: Sources,
): Case {
  const { workflow, models, shared, settings } = sources;
  return {
    spec,
    context: workflow.context.of(spec, { beforeMs, isTimed }, settings),
    beforeMs,
    task,
    model: task.model ? models(key) : firstModelOf(task, key, settings),
    speeds: shared.speeds.correctionFor(key, spec.machine),
    runVariance: () => workflow.context.slowness.varianceOf(scopeOf(spec.run)) ?? 0,
    experience: workflow.experience,
    workflowCoverage: workflow.coverage,
  };
}

/** The task type that answers for one with no runs of its own: a namesake here, or else in another workflow. */
export function lenderFor(
  { workflow: name, task }: Pick<TaskSpec, "workflow" | "task">,
  workflow: WorkflowState,
  shared: Shared,
) {
  const here = workflow.namesakeOf(task);
  return here === undefined ? shared.namesakeOf(task) : taskKey({ workflow: name, task: here });
}

export function forecastOf(request: PredictionRequest, sources: Sources): Forecast {
  const { workflow } = sources;
  const task = workflow.stateOf(request.task);
  if (task.samples === 0) return borrowedForecast(request, task, sources);
  const given = caseOf(request, taskKey(request), task, Infinity, true, sources);
  const forecast = forecastFrom(request, given, assess(given, parametersOf(sources.settings)));
  if (task.model && given.model) {
    forecast.prediction.basis = "model";
    forecast.prediction.model = modelNamed(given.model);
  }
  forecast.runDeviation = () => Math.sqrt(given.runVariance());
  return forecast;
}

const noDeviation = () => 0;

const modelNamed = ({ summary: { version, learner } }: TaskModel) => ({ version, learner });

function borrowedForecast(request: PredictionRequest, task: TaskState, sources: Sources): Forecast {
  const { workflow, models, shared, settings } = sources;
  const { experience } = workflow;
  const key = lenderFor(request, workflow, shared);
  const lender = key && taskTypeOf(key);
  const isNear = lender?.workflow === request.workflow;
  // This workflow's record vouches for its similar jobs. Nothing vouches for a name that another workflow shares.
  const similar = isNear
    ? undefined
    : answerFromSimilar(workflow.context.similar, workflow.context.timelines, request, Infinity);
  if (similar) {
    const forecast = forecastFrom(request, { task, experience }, similar);
    const borrowedFrom = { workflow: request.workflow, task: similar.task };
    Object.assign(forecast.prediction, { basis: "similar", borrowedFrom, similarBy: similar.source });
    return forecast;
  }
  const model = key && models(key);
  if (!lender || !(isNear || model))
    return {
      prediction: { id: request.id, seconds: null, basis: "none", samples: 0 },
      runDeviation: noDeviation,
      experience,
    };

  const spec = isNear ? { ...request, task: lender.task } : request;
  const given = caseOf(spec, key, isNear ? workflow.stateOf(lender.task) : newTaskState(), Infinity, true, sources);
  const P = parametersOf(settings);
  const { answer, seconds, novelties } = assess(isNear ? given : { ...given, model }, P);
  const doubted = (estimate?: Estimate) => estimate && adjusted(estimate, 0, P.priorDeviation ** 2);
  const forecast = forecastFrom(
    request,
    { task, experience },
    {
      novelties,
      seconds: doubted(seconds)!,
      answer: { ...answer, peakMemoryBytes: () => doubted(answer.peakMemoryBytes()) },
    },
  );
  Object.assign(
    forecast.prediction,
    { basis: "similar", borrowedFrom: lender, similarBy: "name" },
    model && { model: modelNamed(model) },
  );
  return forecast;
}

function forecastFrom(
  request: PredictionRequest,
  { task, experience }: Pick<Case, "task" | "experience">,
  { seconds: total, answer, novelties = [] }: Pick<Assessment, "seconds"> & Partial<Assessment>,
): Forecast {
  const { id, elapsedSeconds, limits } = request;
  const seconds = elapsedSeconds ? survivorDistribution(total, elapsedSeconds) : distributionOf(total);
  const needed = quantilesOf(seconds);
  const limit = limits?.seconds || Infinity;
  const quantiles = (elapsedSeconds ?? 0) < limit ? withinLimit(needed, { spec: request, task }) : needed;
  const prediction: Prediction = { id, seconds: quantiles.p50, quantiles, basis: "history", samples: task.samples };
  if (elapsedSeconds !== undefined) prediction.remainingSeconds = rounded(quantiles.p50 - elapsedSeconds);

  const warnings = novelties.map(({ code, detail }) => `${code}: ${detail}`);
  // The longest run of a model lies this far above the median, so a negative distance is a median beyond it.
  if (warnings.length === 0 && (total.longest?.distance ?? 0) < -Math.log(FAR_FACTOR))
    warnings.push(`beyond-history: it is expected to take over ${FAR_FACTOR} times as long as any run so far`);
  if (needed.p95 > limit) {
    const chance = Math.round(100 * (1 - chanceWithin(seconds, limit)));
    warnings.unshift(`may-pass-limit: there is a ${chance}% chance that it needs more than limits.seconds`);
  }
  if (warnings.length > 0) prediction.warnings = warnings.slice(0, MAX_WARNINGS);

  const medians = answer?.usageMedians() ?? {};
  for (const field of USAGE_FIELDS) {
    const amount = medians[field];
    if (amount !== undefined) (prediction.usage ??= {})[field] = rounded(amount);
  }
  const memoryBytes = answer?.peakMemoryBytes();
  const peakMemoryBytes = memoryBytes && distributionOf(memoryBytes);
  if (peakMemoryBytes) prediction.usageQuantiles = { peakMemoryBytes: quantilesOf(peakMemoryBytes) };
  return { prediction, seconds, peakMemoryBytes, runDeviation: noDeviation, experience };
}
