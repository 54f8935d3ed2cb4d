import { DAY_MS } from "../bounds.ts";
import { AT, DROPPED, FinishedRuns } from "./finished-runs.ts";
import { KeyTable } from "./key-table.ts";

/** A workflow keeps its latest runs, and ten times as many while they are fresh enough to be upstream of a task to come. */
const KEPT_RUNS = 10_000;
const FRESH_MS = 2 * DAY_MS;
/** So that a busy task type cannot push out all that is known of a monthly one. */
const KEPT_PER_TASK_TYPE = 20;
/** Over a year, so that a yearly task still finds its last run. */
const MAX_AGE_MS = 400 * DAY_MS;
const NONE: readonly number[] = [];

/** A run as it is checkpointed: its task, its fields in order, and the timelines that it is on. */
export type SavedRun = [task: string, fields: (number | null)[], keys: number[]];

/**
 * One workflow's finished runs by key, in order of event time, so that context can be read as it stood at any moment.
 * A run's first key is its task type's.
 */
export class Timelines {
  readonly runs = new FinishedRuns();
  /** Most keys have one run, and lead to its number. The others lead to `~index` in `#lines`. */
  readonly #byKey = new KeyTable();
  #lines: number[][] = [];
  /** Old runs are swept out once there are this many. */
  sweepAt: number = 1.25 * KEPT_RUNS;

  add([task, fields, keys]: SavedRun): void {
    const run = this.runs.add(task, fields, keys[0]!);
    for (const key of keys) this.#index(key, run);
    if (this.runs.size >= this.sweepAt) this.#sweep();
  }

  /** Given to `add` one by one, they make the same timelines. */
  *saved(): Iterable<SavedRun> {
    const { runs } = this;
    const keysByRun = Array.from({ length: runs.size }, (): number[] => []);
    this.#byKey.forEach((key, found) => {
      for (const run of this.#lineAt(found)) if (key !== runs.typeKeyOf(run)) keysByRun[run]!.push(key);
    });
    for (const [run, keys] of keysByRun.entries()) {
      // Sorted, since the table's order differs from one replica to another.
      yield [runs.taskOf(run), runs.fieldsOf(run), [runs.typeKeyOf(run), ...keys.sort((a, b) => a - b)]];
    }
  }

  /** Every run on a timeline, oldest first. It must not be changed. */
  line(key: number): readonly number[] {
    const found = this.#byKey.get(key);
    return found === undefined ? NONE : this.#lineAt(found);
  }

  /** Up to `count` runs that finished strictly before `beforeMs`, oldest first. */
  latest(key: number, beforeMs: number, count: number): number[] {
    const line = this.line(key);
    const end = this.countBefore(line, beforeMs);
    return line.slice(Math.max(0, end - count), end);
  }

  /** By bisection, but from the end, where nearly every search ends. */
  countBefore(line: readonly number[], atMs: number, bound: "exclusive" | "inclusive" = "exclusive"): number {
    let low = 0;
    let high = line.length;
    for (let middle = high - 1; low < high; middle = (low + high) >>> 1) {
      const otherMs = this.runs.field(line[middle]!, AT.atMs);
      if (otherMs < atMs || (otherMs === atMs && bound === "inclusive")) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  forget(typeKey: number): void {
    this.#keepOnly((run) => this.runs.typeKeyOf(run) !== typeKey);
  }

  #lineAt(found: number): readonly number[] {
    return found < 0 ? this.#lines[~found]! : [found];
  }

  #index(key: number, run: number): void {
    const found = this.#byKey.get(key);
    if (found === undefined) return this.#byKey.set(key, run);
    if (found >= 0) this.#byKey.set(key, ~(this.#lines.push([found]) - 1));
    const line = found < 0 ? this.#lines[~found]! : this.#lines.at(-1)!;
    const position = this.countBefore(line, this.runs.field(run, AT.atMs), "inclusive");
    if (position === line.length) line.push(run);
    else line.splice(position, 0, run);
  }

  #sweep(): void {
    const { runs } = this;
    const timeOf = (run: number) => runs.field(run, AT.atMs);
    const newestFirst = Array.from({ length: runs.size }, (_, run) => run)
      .sort((a, b) => timeOf(a) - timeOf(b))
      .reverse();
    const newestMs = timeOf(newestFirst[0]!);
    const newerOfType = new Map<number, number>();
    const isKept = new Uint8Array(runs.size);
    newestFirst.forEach((run, newer) => {
      const ofType = newerOfType.get(runs.typeKeyOf(run)) ?? 0;
      newerOfType.set(runs.typeKeyOf(run), ofType + 1);
      const ageMs = newestMs - timeOf(run);
      isKept[run] = +(
        ageMs <= MAX_AGE_MS &&
        (newer < (ageMs < FRESH_MS ? 10 * KEPT_RUNS : KEPT_RUNS) || ofType < KEPT_PER_TASK_TYPE)
      );
    });
    if (isKept.includes(0)) this.#keepOnly((run) => isKept[run] === 1);
    this.sweepAt = 1.25 * Math.max(KEPT_RUNS, runs.size);
  }

  #keepOnly(isKept: (run: number) => boolean): void {
    const renumbered = this.runs.keepOnly(isKept);
    const lines = this.#lines;
    this.#lines = [];
    this.#byKey.rewrite((found) => {
      if (found >= 0) return renumbered[found] === DROPPED ? undefined : renumbered[found];
      const line = lines[~found]!;
      let kept = 0;
      for (const run of line) if (renumbered[run] !== DROPPED) line[kept++] = renumbered[run]!;
      line.length = kept;
      return line.length > 1 ? ~(this.#lines.push(line) - 1) : line[0];
    });
  }
}
