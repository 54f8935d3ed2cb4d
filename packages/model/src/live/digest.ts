import { DEFAULT_RISK, isSucceeded, type Quantiles, type TaskEvent, type TaskKey, taskKey } from "@runcast/contract";
import { contextOf } from "../context/context.ts";
import { adjusted, deviationOf, distributionOf, quantileOf, quantilesOf } from "../estimate.ts";
import { statedSpan } from "../event-time.ts";
import { toLog } from "../fit/log-scale.ts";
import type { Digest, FinishedDigest, Miss, Run, TrainingReason, TrainingRequest } from "../journal.ts";
import { type ModelSettings, usesContext } from "../settings.ts";
import { clamp } from "../statistics.ts";
import { forecastOf, type ModelLookup, type Opinion, opinionOn, viewpointOf } from "./forecast.ts";
import {
  adviseLimits,
  type Demand,
  demandsOf,
  type Limits,
  type PerResource,
  perResource,
  resourceThatKilled,
  withPlausibleTail,
} from "./limits.ts";
import { trainingDue, withTraining } from "./policy.ts";
import type { State } from "./state.ts";
import { isBackfill, isStraggler, NEW_TRACK, type Track, withSuccess } from "./track.ts";

const MAX_LOWER_BOUNDS = 200;
const MAX_SPEED_FACTORS = 2_000;
/** Below this deviation, on the log scale, an error is timing noise rather than a surprise. */
const MIN_DEVIATION = 0.03;

export interface Fold {
  state: State;
  models: ModelLookup;
  settings: ModelSettings;
}

/** Works out all that needs a model: the run's score, its frozen context, and whether training is due. */
export function digestEvent(event: TaskEvent, receivedAtMs: number, fold: Fold): Digest {
  const { state, models, settings } = fold;
  const key = taskKey(event);
  const span = statedSpan(event);
  if (event.status === "running") {
    const startedAtMs = Math.min(span?.startedAtMs ?? receivedAtMs, receivedAtMs);
    return {
      kind: "started",
      key,
      event,
      startedAtMs,
      predicted: forecastOf(event, state, models, settings).prediction.quantiles,
    };
  }

  const track = state.tracks.get(key) ?? NEW_TRACK;
  // A run with no timestamps, or from a clock that is ahead, follows whatever arrived before it.
  const finishedAtMs = Math.min(span?.finishedAtMs ?? receivedAtMs, receivedAtMs);
  const startedAtMs = Math.min(span?.startedAtMs ?? Infinity, receivedAtMs + 1);
  const run: Run = { event, finishedAtMs, ordinal: track.samples + 1, context: {} };
  const entry: FinishedDigest = { kind: "finished", key, run, receivedAtMs };
  if (!isSucceeded(event)) {
    if (resourceThatKilled(event)) entry.advised = advisedFor(forecastOf(event, state, models, settings).demands);
    return entry;
  }

  run.context = contextOf(event, state.timelines, viewpointOf(track, startedAtMs, span !== undefined), settings);
  if (track.samples > 0 && !isBackfill(track, finishedAtMs)) {
    const opinion = opinionOn(event, run.context, track, models(key), state);
    run.predicted = quantilesOf(distributionOf(opinion.seconds));
    if (isStraggler(track, startedAtMs, event.durationSeconds)) run.isStraggler = true;
    else entry.miss = missOf(opinion, event.durationSeconds, state.running.predictedFor(event) ?? run.predicted);
    if (opinion.model) entry.advised = advisedFor(demandsIn(opinion, event, track));
  }
  const next = withSuccess(track, run, event, entry.miss, settings);
  run.rollingRae = next.rollingRae;
  const reason = trainingDue(next, settings);
  if (reason) entry.training = trainingRequest(key, reason, withTraining(next, reason, settings), finishedAtMs, fold);
  return entry;
}

function demandsIn({ answer, seconds, caution }: Opinion, event: TaskEvent, { limits }: Track): PerResource<Demand> {
  const memory = event.usage?.peakMemoryBytes === undefined ? undefined : answer.peakMemoryBytes();
  const needs = {
    seconds: distributionOf(withPlausibleTail(seconds, limits.seconds)),
    memoryBytes: memory && distributionOf(withPlausibleTail(adjusted(memory, caution), limits.memoryBytes)),
  };
  return demandsOf(event, limits, needs, answer.warnings);
}

function advisedFor(demands: PerResource<Demand>): Limits {
  const advice = adviseLimits(demands, DEFAULT_RISK);
  return perResource((resource) => advice[resource].limit);
}

function missOf({ model, answer }: Opinion, actualSeconds: number, promised: Quantiles): Miss | undefined {
  if (!model) return undefined;
  const { seconds, sharedSlowness, ownSlowness } = answer;
  const residual = toLog(actualSeconds, seconds.offset) - seconds.centre;
  const predictedSeconds = quantileOf(seconds, 0.5);
  // Engines that count whole seconds make a steady short task flip between 1 and 2.
  const slack = Number.isInteger(actualSeconds) ? 1 : 0;
  const nearest = clamp(predictedSeconds, actualSeconds - slack, actualSeconds + slack);
  const beyondRounding = toLog(nearest, seconds.offset) - toLog(predictedSeconds, seconds.offset);
  return {
    modelVersion: model.summary.version,
    residual,
    surprise: beyondRounding / Math.max(MIN_DEVIATION, deviationOf(seconds, residual < 0 ? "below" : "above")),
    deviation: (deviationOf(seconds, "below") + deviationOf(seconds, "above")) / 2,
    machineBlindResidual: residual + sharedSlowness + ownSlowness,
    isOutside: actualSeconds < promised.p05 || actualSeconds > promised.p95,
    seconds: predictedSeconds,
  };
}

export function trainingRequest(
  key: TaskKey,
  reason: TrainingReason,
  track: Track,
  nowMs: number,
  { state, settings }: Omit<Fold, "models">,
): TrainingRequest {
  const starts = usesContext(settings, "running") ? state.running.at(nowMs, key) : [];
  const running = starts
    .filter(({ startedAtMs }) => startedAtMs < nowMs && !isStraggler(track, startedAtMs, (nowMs - startedAtMs) / 1000))
    .slice(-MAX_LOWER_BOUNDS)
    .map(({ event, startedAtMs }) => ({
      event,
      context: contextOf(event, state.timelines, viewpointOf(track, startedAtMs, true), settings),
      elapsedSeconds: (nowMs - startedAtMs) / 1000,
    }));
  const slowness = [...state.speeds.factors]
    .slice(-MAX_SPEED_FACTORS)
    .map(([label, factor]): [string, number] => [label, factor.slowness]);
  return { key, reason, changePointsMs: track.changePointsMs, slowness, running };
}
