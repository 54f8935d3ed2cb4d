import type { Quantiles, TaskEvent } from "@runcast/contract";
import { AGELESS_MS, statedSpan } from "../features/event-time.ts";
import type { Run } from "../learner/job.ts";
import type { ModelSettings } from "../settings.ts";
import type { FinishedDigest } from "../state/journal.ts";
import { Shared } from "../state/shared.ts";
import { WorkflowState } from "../state/workflow-state.ts";
import type { RunLog } from "../workflow-runs/run-log.ts";
import { Knowledge } from "./knowledge.ts";

/** What start events have told of a workflow run. A history holds only ends. */
export type FactsFromStarts = Pick<RunLog["facts"], "reportsStarts" | "openedMs" | "graph">;

type EndedRun = Pick<Run, "event" | "finishedAtMs">;

/** Builds knowledge from what an earlier release stored, by learning its events again as an import. */
export class Relearning {
  readonly knowledge: Knowledge;
  /** The same knowledge, with no room for another task type. */
  readonly #full: Knowledge;
  readonly #workflows = new Map<string, WorkflowState>();

  constructor(settings: ModelSettings) {
    this.knowledge = new Knowledge(settings, this.#workflows);
    this.#full = new Knowledge({ ...settings, maxTaskTypes: 0 }, this.#workflows);
  }

  /** A task type stays one, whatever the settings. `earlierSamples` also counts runs that are no longer retained. */
  learn(run: EndedRun, earlierSamples: number): FinishedDigest {
    const state = this.#stateOf(run.event.workflow);
    const task = state.stateOf(run.event.task);
    if (!state.tasks.has(run.event.task)) state.setTask(run.event.task, task);
    // A count with no run behind it would be a state that the fold never has.
    if (task.samples > 0) task.samples = Math.max(task.samples, earlierSamples);
    return this.learnOneOff(run);
  }

  learnOneOff({ event, finishedAtMs }: EndedRun): FinishedDigest {
    // A live run without timestamps has the time of its arrival, which an import would take from it.
    const imported = finishedAtMs === AGELESS_MS || statedSpan(event) !== undefined;
    const entry = this.#digest({ ...event, imported }, finishedAtMs) as FinishedDigest;
    this.knowledge.apply(entry);
    return entry;
  }

  /** Puts a task that is no longer retained back in its workflow run. */
  recall({ event, finishedAtMs }: EndedRun): void {
    this.#stateOf(event.workflow).runs.ended(event, finishedAtMs);
  }

  /** A running task keeps the prediction that it was given. */
  resume({ event, startedAtMs, predicted }: { event: TaskEvent; startedAtMs: number; predicted?: Quantiles }): void {
    const entry = this.#digest(event, startedAtMs);
    if (entry.kind === "started") this.knowledge.apply({ ...entry, predicted });
  }

  restoreFacts(workflow: string, byRun: ReadonlyMap<string, FactsFromStarts>): void {
    for (const { facts } of this.knowledge.runsOf(workflow)?.all() ?? []) {
      // Being learned again does not make a live run history.
      Object.assign(facts, byRun.get(facts.name), { isImported: undefined });
    }
  }

  #digest(event: TaskEvent, receivedAtMs: number) {
    return this.#full.digest({ kind: "event", event, receivedAtMs }, () => undefined, new Shared());
  }

  #stateOf(workflow: string): WorkflowState {
    if (!this.#workflows.has(workflow)) this.#workflows.set(workflow, new WorkflowState());
    return this.#workflows.get(workflow)!;
  }
}
