/** What later tasks' context needs of a finished run. NaN is a measurement that is missing. */
const FIELDS = ["atMs", "seconds", "cpuSeconds", "readBytes", "writeBytes", "scope", "slowness"] as const;
export type Field = (typeof FIELDS)[number];

export const AT = Object.fromEntries(FIELDS.map((field, at) => [field, at])) as Record<Field, number>;
const FIRST_KEY = FIELDS.length;
const WIDTH = FIELDS.length + 1;

/** A run as it is checkpointed: its task, its fields in order, and the timelines that it is on. */
export type SavedRun = [task: string, fields: (number | null)[], keys: number[]];

export const DROPPED = -1;

/** Finished runs, numbered as they are added. They lie in flat lists of numbers, which cost the garbage collector nothing. */
export class FinishedRuns {
  readonly #fields: number[] = [];
  readonly #keys: number[] = [];
  readonly #tasks: string[] = [];

  get size(): number {
    return this.#tasks.length;
  }

  add([task, fields, keys]: SavedRun): number {
    for (const value of fields) this.#fields.push(value ?? NaN);
    this.#fields.push(this.#keys.length);
    for (const key of keys) this.#keys.push(key);
    return this.#tasks.push(task) - 1;
  }

  /** Given to `add` one by one, they make the same runs. */
  *saved(): Iterable<SavedRun> {
    for (let run = 0; run < this.size; run++) {
      const keys = this.#keys.slice(this.field(run, FIRST_KEY), this.#keysEnd(run));
      yield [this.taskOf(run), this.#fields.slice(run * WIDTH, run * WIDTH + FIRST_KEY), keys];
    }
  }

  /** `at` is one of `AT`. */
  field(run: number, at: number): number {
    return this.#fields[run * WIDTH + at]!;
  }

  taskOf(run: number): string {
    return this.#tasks[run]!;
  }

  firstKeyOf(run: number): number {
    return this.#keys[this.field(run, FIRST_KEY)]!;
  }

  /** Closes the gaps that the others leave, and gives each run's new number, or DROPPED. */
  keepOnly(isKept: (run: number) => boolean): Int32Array {
    const [fields, keys, tasks] = [this.#fields, this.#keys, this.#tasks];
    const renumbered = new Int32Array(this.size).fill(DROPPED);
    let size = 0;
    let keyCount = 0;
    for (let run = 0; run < renumbered.length; run++) {
      if (!isKept(run)) continue;
      const [firstKey, keysEnd] = [this.field(run, FIRST_KEY), this.#keysEnd(run)];
      for (let at = 0; at < FIRST_KEY; at++) fields[size * WIDTH + at] = this.field(run, at);
      fields[size * WIDTH + FIRST_KEY] = keyCount;
      for (let at = firstKey; at < keysEnd; at++) keys[keyCount++] = keys[at]!;
      tasks[size] = tasks[run]!;
      renumbered[run] = size++;
    }
    [fields.length, keys.length, tasks.length] = [size * WIDTH, keyCount, size];
    return renumbered;
  }

  #keysEnd(run: number): number {
    return run + 1 < this.size ? this.field(run + 1, FIRST_KEY) : this.#keys.length;
  }
}
