import {
  isSucceeded,
  type Prediction,
  type TaskEvent,
  type TaskKey,
  type TaskSpec,
  type TaskType,
  taskKey,
  taskTypeOf,
} from "@runcast/contract";
import { MIN_TRAINING_RUNS, type ModelSettingsInput, modelSettingsSchema } from "@runcast/model";
import { Baselines } from "./baselines.ts";
import { LocalLoop, type TrainingCost } from "./local-loop.ts";
import { type AskTime, scheduleOf } from "./schedule.ts";
import { type Score, type ScoredRun, scoreOf } from "./scores.ts";

export interface ReplayOptions {
  settings?: ModelSettingsInput;
  /** At submission the host is withheld, and parents may be unfinished. */
  askAt?: AskTime;
  /** False for an engine that reports tasks only when they end. */
  startEvents?: boolean;
  /** Called once for each succeeded event. */
  onPrediction?: (prediction: Prediction) => void;
  onProgress?: (done: number, total: number) => void;
}

export interface ReplayReport {
  overall: Score;
  tasks: (TaskType & Score)[];
  trainings: TrainingCost;
  untimedEvents: number;
  eventsWithoutSubmission: number;
}

/** Runs the live loop over a history on the events' own clock, and scores it beside the baselines. */
export function replay(events: Iterable<TaskEvent>, options: ReplayOptions = {}): ReplayReport {
  const { askAt = "start", startEvents = true, onPrediction, onProgress } = options;
  const { steps, untimed, withoutSubmission } = scheduleOf(events, askAt);
  const loop = new LocalLoop(modelSettingsSchema.parse(options.settings ?? {}));
  const types = new Map<TaskKey, { baselines: Baselines; scored: ScoredRun[] }>();

  for (const [index, { action, event, atMs }] of steps.entries()) {
    if (action === "finish") loop.learn(event, atMs);
    if (action === "start" && startEvents) loop.learn({ ...specOf(event), id: event.id, status: "running" }, atMs);
    onProgress?.(index + 1, steps.length);
    if (!isSucceeded(event)) continue;

    const key = taskKey(event);
    const type = types.get(key) ?? { baselines: new Baselines(), scored: [] };
    types.set(key, type);
    if (action === "finish") type.baselines.learn(event);
    if (action !== "ask") continue;
    const request =
      askAt === "start"
        ? specOf(event)
        : { ...specOf(event), machine: event.machine && { ...event.machine, host: undefined } };
    const prediction = loop.predict(request);
    onPrediction?.(prediction);
    const { quantiles, samples } = prediction;
    if (!quantiles || samples < MIN_TRAINING_RUNS) continue;
    type.scored.push({
      actual: event.durationSeconds,
      runcast: quantiles.p50,
      quantiles,
      ...type.baselines.predict(request),
    });
  }

  return {
    overall: scoreOf(Array.from(types.values(), ({ scored }) => scored)),
    tasks: Array.from(types, ([key, { scored }]) => ({ ...taskTypeOf(key), ...scoreOf([scored]) })),
    trainings: loop.trainings,
    untimedEvents: untimed,
    eventsWithoutSubmission: withoutSubmission,
  };
}

/** Only what was known before the run. */
function specOf({ id, workflow, task, run, subject, parents, version, limits, machine, inputs }: TaskEvent): TaskSpec {
  return { id, workflow, task, run, subject, parents, version, limits, machine, inputs };
}
