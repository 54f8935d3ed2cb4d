import {
  type PredictionRequest,
  type Quantiles,
  type TaskKey,
  type TaskType,
  taskKey,
  taskTypeOf,
} from "@runcast/contract";
import { MIN_TRAINING_RUNS } from "../bounds.ts";
import { distributionOf, quantilesOf } from "../calibration/estimate.ts";
import type { Behaviour } from "../familiarity/behaviour.ts";
import { type Familiarity, familiarityOf } from "../familiarity/familiarity.ts";
import type { TrainingRequest } from "../learner/job.ts";
import type { ModelSummary } from "../learner/task-model.ts";
import { trackOf } from "../limits/track.ts";
import { PARAMETERS } from "../parameters.ts";
import type { ModelSettings } from "../settings.ts";
import { readCheckpoint, writeCheckpoint } from "../state/checkpoint.ts";
import type { Digest, JournalEntry, Notice } from "../state/journal.ts";
import { digestSubmission, isLost, type Start, type Submission } from "../state/running.ts";
import type { Shared } from "../state/shared.ts";
import { WorkflowState } from "../state/workflow-state.ts";
import type { WorkflowRuns } from "../workflow-runs/workflow-runs.ts";
import { digestEnd, digestStart } from "./digest.ts";
import { type Forecast, forecastOf, lenderFor, type ModelLookup } from "./forecast.ts";
import { answerFromHistory } from "./history-answer.ts";
import { trainingRequest } from "./retraining.ts";
import { type RunningTask, statusOf, type TaskStatus } from "./status.ts";

/** Stands in for a workflow that has sent nothing. It is only ever read. */
const UNHEARD = new WorkflowState();

export function workflowOf(item: Notice | JournalEntry): string {
  if ("workflow" in item) return item.workflow;
  if ("event" in item) return item.event.workflow;
  return item.kind === "finished" ? item.run.event.workflow : taskTypeOf(item.key).workflow;
}

/**
 * Everything that is known about some workflows, apart from their models. It is a pure fold. Whoever leads digests each
 * notice and applies the entry that this gives; replicas only apply.
 */
export class Knowledge {
  readonly #settings: ModelSettings;
  readonly #workflows: Map<string, WorkflowState>;

  constructor(settings: ModelSettings, workflows = new Map<string, WorkflowState>()) {
    this.#settings = settings;
    this.#workflows = workflows;
  }

  static restore(settings: ModelSettings, chunks: Iterable<string>): Knowledge {
    return new Knowledge(settings, readCheckpoint(chunks));
  }

  /** Nothing may be applied while this is being read. */
  snapshot(): Iterable<string> {
    return writeCheckpoint(this.#workflows);
  }

  /** Changes nothing. */
  digest(notice: Notice, models: ModelLookup, shared: Shared): Digest {
    if (notice.kind !== "event") return notice;
    const { event, receivedAtMs } = notice;
    if (event.status === "queued") return digestSubmission(event, receivedAtMs);
    const sources = { workflow: this.#stateOf(event.workflow), models, shared, settings: this.#settings };
    return (event.status === "running" ? digestStart : digestEnd)(event, receivedAtMs, sources);
  }

  apply(entry: JournalEntry): void {
    const name = workflowOf(entry);
    const state = this.#workflows.get(name) ?? new WorkflowState();
    state.apply(entry);
    if ("event" in entry || entry.kind === "finished" || entry.kind === "opened") this.#workflows.set(name, state);
    else if (entry.kind === "forgotten" && state.tasks.size + state.oneOffs.size === 0) this.#workflows.delete(name);
  }

  /** The one model that `digest` and `forecast` may look up for this task type: its own, or a namesake's. */
  modelNeeded(type: TaskType, shared: Shared): TaskKey | undefined {
    const state = this.#stateOf(type.workflow);
    return state.tasks.get(type.task)?.samples ? taskKey(type) : lenderFor(type, state, shared);
  }

  forecast(request: PredictionRequest, models: ModelLookup, shared: Shared): Forecast {
    return forecastOf(request, { workflow: this.#stateOf(request.workflow), models, shared, settings: this.#settings });
  }

  familiarityOf(request: PredictionRequest): Familiarity {
    return familiarityOf(this.#stateOf(request.workflow).experience, request);
  }

  behaviourOf(workflow: string, run: string): Behaviour {
    return this.#stateOf(workflow).experience.behaviourOf(run);
  }

  /** A request to train now, outside the policy. */
  manualTraining(key: TaskKey, nowMs: number): TrainingRequest {
    const { workflow, task } = taskTypeOf(key);
    const state = this.#stateOf(workflow);
    return trainingRequest(key, "manual", state.stateOf(task), [...state.running.of(task)], nowMs, this.#settings);
  }

  /** Without `nowMs`, a drift does not lapse with silence. */
  task(key: TaskKey, nowMs = 0): TaskStatus | undefined {
    const type = taskTypeOf(key);
    const { tasks, experience } = this.#stateOf(type.workflow);
    const task = tasks.get(type.task);
    return task && statusOf(type, task, trackOf(experience, type.task), nowMs);
  }

  tasks(nowMs = 0): TaskStatus[] {
    return [...this.#workflows].flatMap(([workflow, { tasks, experience }]) =>
      Array.from(tasks, ([task, state]) => statusOf({ workflow, task }, state, trackOf(experience, task), nowMs)),
    );
  }

  /** The serving model's summary, with all that `Shared` needs. */
  summaryOf(key: TaskKey): ModelSummary | undefined {
    const { workflow, task } = taskTypeOf(key);
    return this.#stateOf(workflow).tasks.get(task)?.model;
  }

  *summaries(): Iterable<[TaskKey, ModelSummary]> {
    for (const [workflow, { tasks }] of this.#workflows) {
      for (const [task, { model }] of tasks) if (model) yield [taskKey({ workflow, task }), model];
    }
  }

  running(nowMs: number): RunningTask[] {
    return [...this.#workflows].flatMap(([workflow, state]) => {
      const typical = new Map<string, Quantiles | undefined>();
      return Array.from(state.running.all(), (start): RunningTask => {
        const { task, id, run, subject } = start.event;
        if (!start.predicted && !typical.has(task)) typical.set(task, typicalOf(state, task));
        const predicted = start.predicted ?? typical.get(task);
        return {
          workflow,
          task,
          id,
          run,
          subject,
          startedAtMs: start.startedAtMs,
          predicted,
          isLost: isLost(start, nowMs),
        };
      });
    });
  }

  /** A workflow's tasks that have not ended, or those of one of its runs, in order of arrival. */
  underWay(workflow: string, run?: string): { queued: Submission[]; running: Start[] } {
    const { queued, running } = this.#stateOf(workflow);
    if (run === undefined) return { queued: [...queued.all()], running: [...running.all()] };
    return { queued: [...queued.inRun(run)], running: [...running.inRun(run)] };
  }

  workflows(): string[] {
    return [...this.#workflows.keys()];
  }

  runsOf(workflow: string): WorkflowRuns | undefined {
    return this.#workflows.get(workflow)?.runs;
  }

  #stateOf(workflow: string): WorkflowState {
    return this.#workflows.get(workflow) ?? UNHEARD;
  }
}

/** A task that started before any of its type had finished is judged by those that have finished since. */
function typicalOf({ tasks }: WorkflowState, task: string) {
  const { samples = 0, recent = [] } = tasks.get(task) ?? {};
  if (samples < MIN_TRAINING_RUNS) return undefined;
  return quantilesOf(distributionOf(answerFromHistory({}, recent, PARAMETERS).seconds));
}
