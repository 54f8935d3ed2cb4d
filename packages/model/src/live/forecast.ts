import {
  type Prediction,
  type PredictionRequest,
  type TaskKey,
  type TaskSpec,
  type TaskType,
  taskKey,
  taskTypeOf,
  USAGE_FIELDS,
} from "@runcast/contract";
import { contextOf, type Viewpoint } from "../context/context.ts";
import {
  adjusted,
  type Distribution,
  distributionOf,
  type Estimate,
  quantilesOf,
  rounded,
  survivorDistribution,
} from "../estimate.ts";
import type { ContextFeatures } from "../journal.ts";
import type { ModelSettings } from "../settings.ts";
import type { Answer, TaskModel } from "../task-model.ts";
import { suspicionOf } from "./drift.ts";
import { answerFromHistory } from "./history-answer.ts";
import { type Demand, demandsOf, type PerResource, withPlausibleTail } from "./limits.ts";
import { correctionFor } from "./policy.ts";
import type { State } from "./state.ts";
import { NEW_TRACK, type Track } from "./track.ts";

export type ModelLookup = (key: TaskKey) => TaskModel | undefined;

export interface Forecast {
  prediction: Prediction;
  seconds?: Distribution;
  peakMemoryBytes?: Distribution;
  /** For `adviseLimits`. */
  demands: PerResource<Demand>;
}

/** The further error, as a deviation on the log scale, that each warning stands for. */
const DOUBT = {
  "unseen-machine": 0.3,
  "unseen-version": 0.3,
  "missing-input": 0.1,
  "unknown-input": 0.1,
  "input-out-of-range": 0.05,
} as const;
const BORROWED_DOUBT = 0.6;
/** Held-out errors on a short history flatter it. At this many runs the interval is doubled. */
const SHORT_HISTORY_RUNS = 4;
/** Intervals widen with the evidence for drift, as a share of an alarm, above what honest errors often reach. */
const USUAL_UNREST = 0.25;
const UNREST_HALVING_RUNS = 4;
const MAX_WARNINGS = 20;

/** An answer for one task, before and after what the latest runs say about the model. */
export interface Opinion {
  context: ContextFeatures;
  model?: TaskModel;
  answer: Answer;
  seconds: Estimate;
  /** What applies to memory as it does to time. */
  caution: { widening: number; doubt: number };
}

/** Whose runs answer for a task type: its own, or else those of its best-known namesake. */
export function sourceFor(state: State, type: TaskType): TaskKey | undefined {
  const samplesOf = (key: TaskKey | undefined) => (key && state.tracks.get(key)?.samples) || 0;
  const own = taskKey(type);
  if (samplesOf(own) > 0) return own;
  let best: TaskKey | undefined;
  for (const key of state.namesakesOf(type.task)) if (samplesOf(key) > samplesOf(best)) best = key;
  return best;
}

export function viewpointOf(track: Track, beforeMs: number, isTimed: boolean): Viewpoint {
  const changedAtMs = track.model?.change?.atMs ?? Number.NEGATIVE_INFINITY;
  return { beforeMs, isTimed, sinceMs: changedAtMs < beforeMs ? changedAtMs : Number.NEGATIVE_INFINITY };
}

export function opinionOn(
  spec: TaskSpec,
  context: ContextFeatures,
  track: Track,
  model: TaskModel | undefined,
  state: State,
): Opinion {
  const answer =
    model?.answer(spec, context, state.speeds.slownessOf) ??
    answerFromHistory(spec, context, track.recent, state.speeds);
  const doubts: number[] = [...new Set(answer.warnings.map(({ code }) => code))].map((code) => DOUBT[code]);
  const caution = { widening: 1, doubt: Math.hypot(...doubts) };
  if (!model) return { context, answer, seconds: adjusted(answer.seconds, caution), caution };

  const hosts = state.speeds.amongHosts(spec.machine?.host === undefined ? track.recent : []);
  const shift = correctionFor(track, model.summary.version);
  caution.widening += SHORT_HISTORY_RUNS / model.summary.trainedOnRuns;
  const runsSinceAlarm = track.drift ? track.samples - track.drift.alarmAt : Infinity;
  const unrest = Math.max(suspicionOf(track.evidence)?.strength ?? 0, 1 / (1 + runsSinceAlarm / UNREST_HALVING_RUNS));
  const seconds = adjusted(answer.seconds, {
    shift: shift + hosts.typical,
    widening: caution.widening * Math.exp(track.logWidening) * (1 + Math.max(0, unrest - USUAL_UNREST)),
    doubt: Math.hypot(caution.doubt, hosts.deviation, shift / 3),
  });
  return { context, model, answer, seconds, caution };
}

export function forecastOf(
  request: PredictionRequest,
  state: State,
  models: ModelLookup,
  settings: ModelSettings,
): Forecast {
  const key = taskKey(request);
  const own = state.tracks.get(key) ?? NEW_TRACK;
  const source = own.samples > 0 ? key : sourceFor(state, request);
  if (!source) {
    const demands = demandsOf(request, own.limits, {});
    return { prediction: { id: request.id, seconds: null, basis: "none", samples: 0 }, demands };
  }

  const isBorrowed = source !== key;
  const track = state.tracks.get(source)!;
  const context = contextOf(request, state.timelines, viewpointOf(own, Number.POSITIVE_INFINITY, true), settings);
  const { model, answer, seconds: estimate, caution } = opinionOn(request, context, track, models(source), state);
  const borrowing = { doubt: isBorrowed ? BORROWED_DOUBT : 0 };
  const { elapsedSeconds } = request;
  const total = adjusted(withPlausibleTail(estimate, track.limits.seconds), borrowing);
  const seconds = elapsedSeconds ? survivorDistribution(total, elapsedSeconds) : distributionOf(total);
  const quantiles = quantilesOf(seconds);
  const prediction: Prediction = {
    id: request.id,
    seconds: quantiles.p50,
    quantiles,
    basis: isBorrowed ? "similar" : model ? "model" : "history",
    samples: own.samples,
  };
  if (elapsedSeconds !== undefined) prediction.remainingSeconds = rounded(quantiles.p50 - elapsedSeconds);
  if (model) prediction.model = { version: model.summary.version, learner: model.summary.learner };
  if (isBorrowed) prediction.borrowedFrom = taskTypeOf(source);
  if (answer.warnings.length > 0) {
    prediction.warnings = answer.warnings.slice(0, MAX_WARNINGS).map(({ code, detail }) => `${code}: ${detail}`);
  }

  const medians = answer.usageMedians();
  for (const field of USAGE_FIELDS) {
    const amount = medians[field];
    if (amount !== undefined) (prediction.usage ??= {})[field] = rounded(amount);
  }
  const peak = answer.peakMemoryBytes();
  const memory = peak && withPlausibleTail(adjusted(peak, caution), track.limits.memoryBytes);
  const peakMemoryBytes = memory && distributionOf(adjusted(memory, borrowing));
  if (peakMemoryBytes) prediction.usageQuantiles = { peakMemoryBytes: quantilesOf(peakMemoryBytes) };
  const demands = demandsOf(request, own.limits, { seconds, memoryBytes: peakMemoryBytes }, answer.warnings);
  return { prediction, seconds, peakMemoryBytes, demands };
}
