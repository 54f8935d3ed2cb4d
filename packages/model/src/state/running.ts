import type { TaskEvent } from "@runcast/contract";
import { DAY_MS } from "../bounds.ts";
import type { QueuedEntry, StartedEntry } from "./journal.ts";

/** Per workflow. Past the second number, lost tasks make room for new ones. */
const MAX_OPEN = 100_000;
const MAX_LOST = 1_000;
/** A task is lost after a day, or this many times its p95. */
const PATIENCE = 10;
/** With no prediction to go by. */
const BLIND_PATIENCE_MS = 14 * DAY_MS;

export type Submission = Omit<QueuedEntry, "kind">;
export type Start = Omit<StartedEntry, "kind" | "key">;

export function digestSubmission(event: TaskEvent, receivedAtMs: number): QueuedEntry {
  const submittedAtMs = Math.min(event.submittedAt ? Date.parse(event.submittedAt) : Infinity, receivedAtMs);
  return { kind: "queued", event: { ...event, parents: undefined, imported: undefined }, submittedAtMs };
}

/** Whether its end is so long in coming that it will have been lost. */
export function isLost({ event, startedAtMs, predicted }: Start, nowMs: number): boolean {
  const expectedMs = predicted ? PATIENCE * 1000 * predicted.p95 : BLIND_PATIENCE_MS;
  return nowMs - startedAtMs > Math.max(DAY_MS, expectedMs, 2000 * (event.limits?.seconds ?? 0));
}

/** Some of a workflow's tasks that have not ended, in order of arrival. */
class OpenTasks<Task extends { event: TaskEvent }> {
  readonly #byId = new Map<string, Task>();
  readonly #groups = { task: new Map<unknown, Set<Task>>(), run: new Map<unknown, Set<Task>>() };

  /** The oldest task makes room for this one if there are too many, or if there are many and it is lost. */
  protected keep(task: Task, isLostByNow: (oldest: Task) => boolean): void {
    const { event } = task;
    this.end(event.id);
    this.#byId.set(event.id, task);
    for (const field of GROUPED_BY) {
      const groups = this.#groups[field];
      groups.set(event[field], (groups.get(event[field]) ?? new Set<Task>()).add(task));
    }
    const { size } = this.#byId;
    if (size <= MAX_LOST) return;
    const oldest = this.#byId.values().next().value!;
    if (size > MAX_OPEN || isLostByNow(oldest)) this.end(oldest.event.id);
  }

  end(id: string): Task | undefined {
    const task = this.#byId.get(id);
    if (!task) return undefined;
    this.#byId.delete(id);
    for (const field of GROUPED_BY) {
      const group: Set<Task> = this.#groups[field].get(task.event[field])!;
      if (group.delete(task) && group.size === 0) this.#groups[field].delete(task.event[field]);
    }
    return task;
  }

  endAll(matches: (task: Task) => boolean): void {
    for (const task of this.#byId.values()) if (matches(task)) this.end(task.event.id);
  }

  get(id: string): Task | undefined {
    return this.#byId.get(id);
  }

  all(): Iterable<Task> {
    return this.#byId.values();
  }

  of(task: string): ReadonlySet<Task> {
    return this.#groups.task.get(task) ?? NONE;
  }

  inRun(run: string): ReadonlySet<Task> {
    return this.#groups.run.get(run) ?? NONE;
  }
}

const GROUPED_BY = ["task", "run"] as const;
const NONE: ReadonlySet<never> = new Set();

export class QueuedTasks extends OpenTasks<Submission> {
  add(submission: Submission): void {
    this.keep(submission, (oldest) => submission.submittedAtMs - oldest.submittedAtMs > BLIND_PATIENCE_MS);
  }
}

export class RunningTasks extends OpenTasks<Start> {
  start(start: Start): void {
    this.keep(start, (oldest) => isLost(oldest, start.startedAtMs));
  }
}
