import { PARAMETERS } from "../parameters.ts";
import type { StartedEntry } from "./journal.ts";

const { maxRunning, maxLost, minPatienceMs, patienceFactor, blindPatienceMs } = PARAMETERS.running;

export type Start = Omit<StartedEntry, "kind" | "key">;

/** Whether its end is so long in coming that it will have been lost. */
export function isLost({ event, startedAtMs, predicted }: Start, nowMs: number): boolean {
  const expectedMs = predicted ? patienceFactor * 1000 * predicted.p95 : blindPatienceMs;
  return nowMs - startedAtMs > Math.max(minPatienceMs, expectedMs, 2000 * (event.limits?.seconds ?? 0));
}

/** One workflow's tasks that have started and not ended, in order of arrival. */
export class RunningTasks {
  readonly #byId = new Map<string, Start>();
  readonly #byTask = new Map<string, Set<Start>>();

  start(start: Start): void {
    const { id, task } = start.event;
    this.end(id);
    this.#byId.set(id, start);
    this.#byTask.set(task, (this.#byTask.get(task) ?? new Set<Start>()).add(start));
    const oldest = this.#byId.values().next().value!;
    const { size } = this.#byId;
    if (size > maxRunning || (size > maxLost && isLost(oldest, start.startedAtMs))) this.end(oldest.event.id);
  }

  end(id: string): Start | undefined {
    const start = this.#byId.get(id);
    if (!start) return undefined;
    this.#byId.delete(id);
    const ofTask = this.#byTask.get(start.event.task)!;
    if (ofTask.delete(start) && ofTask.size === 0) this.#byTask.delete(start.event.task);
    return start;
  }

  endAll(matches: (start: Start) => boolean): void {
    for (const start of this.#byId.values()) if (matches(start)) this.end(start.event.id);
  }

  get(id: string): Start | undefined {
    return this.#byId.get(id);
  }

  all(): Iterable<Start> {
    return this.#byId.values();
  }

  of(task: string): ReadonlySet<Start> {
    return this.#byTask.get(task) ?? NONE;
  }
}

const NONE: ReadonlySet<Start> = new Set();
