import { isSucceeded, type TaskEvent, taskTypeOf } from "@runcast/contract";
import { WorkflowContext } from "../context/context.ts";
import { typeKey } from "../context/own-history.ts";
import { Experience } from "../familiarity/experience.ts";
import { AGELESS_MS, startOf, statedSpan } from "../features/event-time.ts";
import { learnLimits } from "../limits/track.ts";
import { setLatest } from "../numbers/collections.ts";
import { WorkflowRuns } from "../workflow-runs/workflow-runs.ts";
import { Clocks } from "./clocks.ts";
import { type FinishedEntry, isOneOffKey, type JournalEntry, ONE_OFF_TASK } from "./journal.ts";
import { QueuedTasks, RunningTasks } from "./running.ts";
import { bareName } from "./shared.ts";
import { adoptModel, learnRun, newTaskState, type TaskState } from "./task-state.ts";

/** With this many task types that ran only once, a new name needs a second run to become one. Few pipelines have more. */
const MAX_SINGLE_RUN_TYPES = 200;
/** The one-off names that are remembered, in case they come again. */
const KEPT_ONE_OFFS = 5_000;

/** What is remembered of a one-off name's run, in case the name comes again. */
export type OneOff = Pick<
  TaskEvent,
  "status" | "endReason" | "durationSeconds" | "limits" | "usage" | "subject" | "inputs"
> & {
  atMs: number;
};

/** All that the fold holds about one workflow. Nothing in it depends on any other workflow. */
export class WorkflowState {
  readonly tasks = new Map<string, TaskState>();
  /** By name, oldest first. */
  readonly oneOffs = new Map<string, OneOff>();
  readonly context = new WorkflowContext();
  readonly experience = new Experience();
  readonly queued = new QueuedTasks();
  readonly running = new RunningTasks();
  readonly runs: WorkflowRuns = new WorkflowRuns(this);
  clocks = new Clocks();
  /** How the intervals of all its task types together have held. */
  coverage = newTaskState().coverage;
  readonly #byBareName = new Map<string, Set<string>>();
  /** Task types that have had a single run. */
  readonly #singles = new Set<string>();

  /** Whether a run of this name goes to a task type of its own. A workflow full of names used once waits for a second. */
  hasTypeFor(task: string, maxTaskTypes: number): boolean {
    if (this.tasks.has(task)) return true;
    return this.tasks.size < maxTaskTypes && (this.#singles.size < MAX_SINGLE_RUN_TYPES || this.oneOffs.has(task));
  }

  /** For a name that is no task type, a new state with its one-off run, if it had one. */
  stateOf(task: string): TaskState {
    const known = this.tasks.get(task);
    if (known) return known;
    const state = newTaskState();
    const oneOff = this.oneOffs.get(task);
    if (oneOff) {
      const run = { event: { ...oneOff, workflow: "", task, id: "" }, finishedAtMs: oneOff.atMs, ordinal: 1 };
      learnRun(state, { run, receivedAtMs: oneOff.atMs });
    }
    return state;
  }

  setTask(task: string, state: TaskState): void {
    this.tasks.set(task, state);
    this.oneOffs.delete(task);
    this.#byBareName.set(bareName(task), (this.#byBareName.get(bareName(task)) ?? new Set<string>()).add(task));
    if (state.samples < 2) this.#singles.add(task);
  }

  /** The best-known task type here whose name differs only in letter case or in a Nextflow path. */
  namesakeOf(task: string): string | undefined {
    const samplesOf = (name?: string) => (name === undefined ? 0 : this.tasks.get(name)!.samples);
    let best: string | undefined;
    for (const name of this.#byBareName.get(bareName(task)) ?? []) if (samplesOf(name) > samplesOf(best)) best = name;
    return best;
  }

  apply(entry: JournalEntry): void {
    switch (entry.kind) {
      case "queued": {
        const { event, submittedAtMs } = entry;
        if (this.running.get(event.id)) return;
        this.context.pieces.queued(event);
        this.runs.queued(event, submittedAtMs);
        return this.queued.add({ event, submittedAtMs });
      }
      case "started": {
        const { event, startedAtMs, context, predicted, expectation } = entry;
        this.#observeClock(event, statedSpan(event)?.startedAtMs, startedAtMs);
        this.queued.end(event.id);
        this.runs.started(event, startedAtMs);
        return this.running.start({ event, startedAtMs, context, predicted, expectation });
      }
      case "finished":
        return this.#applyFinished(entry);
      case "published": {
        // A model can land after its task type was forgotten.
        const task = this.tasks.get(taskTypeOf(entry.key).task);
        return task && adoptModel(task, entry.model, entry.backtest);
      }
      case "forgotten":
        return this.#forget(taskTypeOf(entry.key).task);
      case "opened":
        this.runs.opened(entry.run, entry.atMs);
        return this.#endOpenTasks(entry.run, entry.atMs);
      case "closed":
        if (entry.id !== undefined) return void this.#end(entry.id);
        return this.runs.close(entry) ? this.#endOpenTasks(entry.run) : undefined;
      case "deadline":
        return this.runs.setDeadline(entry);
    }
  }

  #applyFinished(entry: FinishedEntry): void {
    const { event, finishedAtMs: atMs, isStraggler } = entry.run;
    const isOneOff = isOneOffKey(entry.key);
    this.#end(event.id);
    const task = this.stateOf(event.task);
    this.#observeClock(event, statedSpan(event)?.finishedAtMs, atMs);
    if (atMs !== AGELESS_MS) this.runs.ended(event, atMs, entry.isImported);
    if (isSucceeded(event) && !isStraggler) {
      const startedAtMs = startOf(entry.run);
      const askedAtMs =
        startedAtMs && Math.min(startedAtMs, event.submittedAt ? Date.parse(event.submittedAt) : Infinity);
      const keptUnder = isOneOff ? ONE_OFF_TASK : event.task;
      this.context.add(event, { atMs, askedAtMs, keptUnder, earlierRuns: task.samples });
    }
    learnLimits(this.experience, event, atMs, !isOneOff);
    if (isOneOff) {
      const { status, endReason, durationSeconds, limits, usage, subject, inputs } = event;
      const work = endReason ? { limits, subject, inputs } : {};
      setLatest(this.oneOffs, event.task, { status, endReason, durationSeconds, usage, ...work, atMs }, KEPT_ONE_OFFS);
    } else {
      learnRun(task, entry, this.coverage);
      if (!this.tasks.has(event.task)) this.setTask(event.task, task);
      else if (task.samples > 1) this.#singles.delete(event.task);
    }
    if (event.parents && !this.context.knowsAll(event.parents)) task.lacksParents = true;
    for (const name of entry.lateFor ?? []) (this.tasks.get(name)!.lateUpstream ??= []).push(event.task);
    if (event.wholeRun || event.runOutcome) this.#endOpenTasks(event.run);
  }

  /** A time that was in the future has been cut back to that of its arrival. */
  #observeClock({ machine }: TaskEvent, statedMs: number | undefined, takenMs: number): void {
    if (statedMs !== undefined) this.clocks.observe(machine?.host, Math.min(statedMs, takenMs));
  }

  #end(id: string) {
    this.context.pieces.ended(id);
    this.queued.end(id);
    return this.running.end(id);
  }

  /** Nothing outlives its run, and a resumed run has nothing left of its earlier launch. */
  #endOpenTasks(run: string | undefined, beforeMs = Infinity): void {
    if (run === undefined) return;
    for (const { event, submittedAtMs } of this.queued.inRun(run)) if (submittedAtMs < beforeMs) this.#end(event.id);
    for (const { event, startedAtMs } of this.running.inRun(run)) if (startedAtMs < beforeMs) this.#end(event.id);
  }

  #forget(task: string): void {
    const isOneOffs = task === ONE_OFF_TASK;
    const isForgotten = (name: string) => (isOneOffs ? !this.tasks.has(name) : name === task);
    for (const open of [this.queued, this.running]) open.endAll(({ event }) => isForgotten(event.task));
    this.runs.forget(isForgotten);
    this.context.timelines.forget(typeKey(task));
    if (isOneOffs) this.oneOffs.clear();
    this.experience.forget(isOneOffs ? undefined : task);
    this.tasks.delete(task);
    this.#singles.delete(task);
    const namesakes = this.#byBareName.get(bareName(task));
    if (namesakes?.delete(task) && namesakes.size === 0) this.#byBareName.delete(bareName(task));
  }
}
