import type { Quantiles, TaskEvent, TaskKey } from "@runcast/contract";

const MAX_RUNNING = 100_000;
const DAY_MS = 86_400_000;
/** A start is given up after a day, or after ten times its upper quantile, whichever is later. */
const MIN_PATIENCE_MS = DAY_MS;
const PATIENCE_FACTOR = 10;
/** With no prediction to go by. */
const BLIND_PATIENCE_MS = 14 * DAY_MS;
const SWEEP_EVERY = 1_000;

export interface Start {
  key: TaskKey;
  event: TaskEvent;
  startedAtMs: number;
  predicted?: Quantiles;
}

const idOf = ({ workflow, id }: TaskEvent) => `${workflow.length}:${workflow}${id}`;

function isExpired({ event, startedAtMs, predicted }: Start, nowMs: number): boolean {
  const expectedMs = predicted ? PATIENCE_FACTOR * 1000 * predicted.p95 : BLIND_PATIENCE_MS;
  return nowMs - startedAtMs > Math.max(MIN_PATIENCE_MS, expectedMs, 2000 * (event.limits?.seconds ?? 0));
}

/** Tasks that have started and not ended, oldest arrival first. */
export class RunningTasks {
  readonly #starts = new Map<string, Start>();
  readonly #byType = new Map<TaskKey, Set<Start>>();
  addedSinceSweep = 0;

  start(start: Start): void {
    this.restore(start);
    if (this.#starts.size > MAX_RUNNING) this.end(this.#starts.values().next().value!.event);
    if (++this.addedSinceSweep < SWEEP_EVERY) return;
    this.addedSinceSweep = 0;
    for (const other of this.#starts.values()) if (isExpired(other, start.startedAtMs)) this.end(other.event);
  }

  restore(start: Start): void {
    this.end(start.event);
    this.#starts.set(idOf(start.event), start);
    this.#byType.set(start.key, (this.#byType.get(start.key) ?? new Set<Start>()).add(start));
  }

  end(event: TaskEvent): void {
    const start = this.#starts.get(idOf(event));
    if (!start) return;
    this.#starts.delete(idOf(event));
    const ofType = this.#byType.get(start.key)!;
    ofType.delete(start);
    if (ofType.size === 0) this.#byType.delete(start.key);
  }

  predictedFor(event: TaskEvent): Quantiles | undefined {
    return this.#starts.get(idOf(event))?.predicted;
  }

  at(nowMs: number, key?: TaskKey): Start[] {
    const starts = key === undefined ? this.#starts.values() : (this.#byType.get(key) ?? []);
    return [...starts].filter((start) => !isExpired(start, nowMs));
  }
}
