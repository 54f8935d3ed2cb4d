import {
  isSucceeded,
  type LimitAdvice,
  type LimitsRequest,
  type Prediction,
  type SucceededEvent,
  type TaskEvent,
  type TaskKey,
  type TaskType,
  taskKey,
  taskTypeOf,
} from "@runcast/contract";
import { MIN_TRAINING_RUNS, type ModelSettingsInput, modelSettingsSchema } from "@runcast/model";
import { limitAdvice } from "@runcast/planning";
import { Baselines } from "./baselines.ts";
import { type FinishScore, type FinishTimeOptions, FinishTimes } from "./finish-times.ts";
import { type JobScore, JobScores } from "./job-scores.ts";
import { LiveLoop, type TrainingCost } from "./live-loop.ts";
import { limitsRequestOf } from "./savings/advice.ts";
import { type AskTime, scheduleOf, specOf } from "./schedule.ts";
import { type Score, type ScoredRun, scoreOf } from "./scores.ts";
import { startTrainingThreads } from "./training-threads.ts";

export interface ReplayOptions {
  settings?: ModelSettingsInput;
  /** At submission the host is withheld, and parents may be unfinished. */
  askAt?: AskTime;
  /** False for an engine that reports tasks only when they end. */
  startEvents?: boolean;
  /** How long each training takes on the events' clock. */
  trainingSeconds?: number;
  /** How many threads share the training. The output does not depend on it. */
  threads?: number;
  /** What limits are asked for. */
  limits?: Partial<Pick<LimitsRequest, "risk" | "goal">>;
  /** Each is called once for each succeeded event. */
  onPrediction?: (prediction: Prediction) => void;
  onLimits?: (advice: LimitAdvice, event: SucceededEvent) => void;
  /** Asks for the finish time of each workflow run under way, at every multiple of this period since 1970. */
  finishTimes?: FinishTimeOptions;
  onProgress?: (done: number, total: number) => void;
}

export interface ReplayReport {
  overall: Score;
  tasks: (TaskType & Score)[];
  /** Present for a batch system's log, whose jobs name their user. */
  jobs?: JobScore;
  /** Present where finish times were asked for, and a run had one. */
  finishTimes?: FinishScore;
  trainings: TrainingCost;
  untimedEvents: number;
  eventsWithoutSubmission: number;
}

/** Runs the live loop over a history on the events' own clock, and scores it beside the baselines. */
export function replay(events: Iterable<TaskEvent>, options: ReplayOptions = {}): ReplayReport {
  const { askAt = "start", startEvents = true, trainingSeconds = 0, onPrediction, onLimits, onProgress } = options;
  const { steps, untimed, withoutSubmission } = scheduleOf(events, askAt, startEvents);
  const settings = modelSettingsSchema.parse(options.settings ?? {});
  const trainingMs = 1000 * trainingSeconds;
  const threads = startTrainingThreads(options.threads ?? 1, { steps, settings, trainingMs });
  const loop = new LiveLoop(settings, { trainingMs, fit: threads.fit });
  const types = new Map<TaskKey, { baselines: Baselines; scored: ScoredRun[] }>();
  const jobs = new JobScores();
  const finishTimes = options.finishTimes && new FinishTimes(loop.engine, options.finishTimes);

  const typeOf = (event: TaskEvent) => {
    const key = taskKey(event);
    if (!types.has(key)) types.set(key, { baselines: new Baselines(), scored: [] });
    return types.get(key)!;
  };
  const ask = (event: SucceededEvent) => {
    const request = specOf(event);
    if (askAt === "submission") request.machine &&= { ...request.machine, host: undefined };
    const forecast = loop.engine.forecast(request);
    const { prediction } = forecast;
    onPrediction?.(prediction);
    onLimits?.(limitAdvice(limitsRequestOf(event, options.limits), forecast), event);
    jobs.score(event, prediction);
    const { baselines, scored } = typeOf(event);
    const { quantiles, samples } = prediction;
    if (quantiles && samples >= MIN_TRAINING_RUNS)
      scored.push({ actual: event.durationSeconds, runcast: quantiles.p50, quantiles, ...baselines.predict(request) });
  };

  try {
    for (const [index, { action, event, atMs }] of steps.entries()) {
      if (action !== "ask") finishTimes?.advanceTo(atMs);
      if (action === "finish") finishTimes?.learn(event);
      if (action === "ask") loop.advanceTo(atMs);
      else loop.learn(event, atMs);
      if (action === "ask" && isSucceeded(event)) ask(event);
      if (action === "finish" && isSucceeded(event)) {
        typeOf(event).baselines.learn(event);
        jobs.learn(event);
      }
      onProgress?.(index + 1, steps.length);
    }
  } finally {
    threads.stop();
  }

  return {
    overall: scoreOf(Array.from(types.values(), ({ scored }) => scored)),
    tasks: Array.from(types, ([key, { scored }]) => ({ ...taskTypeOf(key), ...scoreOf([scored]) })),
    jobs: jobs.total(),
    finishTimes: finishTimes?.score(),
    trainings: loop.trainings,
    untimedEvents: untimed,
    eventsWithoutSubmission: withoutSubmission,
  };
}
