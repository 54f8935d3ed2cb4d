/** What later tasks' context needs of a finished run. NaN is a measurement that is missing. */
const FIELDS = ["atMs", "seconds", "cpuSeconds", "readBytes", "writeBytes", "scope", "slowness"] as const;
export type Field = (typeof FIELDS)[number];

export const AT = Object.fromEntries(FIELDS.map((field, at) => [field, at])) as Record<Field, number>;
const TYPE_KEY = FIELDS.length;
const WIDTH = FIELDS.length + 1;
const GROWTH = 1.25;

export const DROPPED = -1;

/** Finished runs, numbered as they are added. They lie in one flat list, which costs the garbage collector nothing. */
export class FinishedRuns {
  #fields = new Float64Array(0);
  readonly #tasks: string[] = [];

  get size(): number {
    return this.#tasks.length;
  }

  add(task: string, fields: readonly (number | null)[], typeKey: number): number {
    const run = this.size;
    if (run * WIDTH === this.#fields.length) {
      const full = this.#fields;
      this.#fields = new Float64Array(Math.ceil(GROWTH * (run + 1)) * WIDTH);
      this.#fields.set(full);
    }
    for (let at = 0; at < TYPE_KEY; at++) this.#fields[run * WIDTH + at] = fields[at] ?? NaN;
    this.#fields[run * WIDTH + TYPE_KEY] = typeKey;
    this.#tasks.push(task);
    return run;
  }

  /** `at` is one of `AT`. */
  field(run: number, at: number): number {
    return this.#fields[run * WIDTH + at]!;
  }

  fieldsOf(run: number): number[] {
    return FIELDS.map((_, at) => this.field(run, at));
  }

  taskOf(run: number): string {
    return this.#tasks[run]!;
  }

  typeKeyOf(run: number): number {
    return this.field(run, TYPE_KEY);
  }

  /** Closes the gaps that the others leave, and gives each run's new number, or DROPPED. */
  keepOnly(isKept: (run: number) => boolean): Int32Array {
    const renumbered = new Int32Array(this.size).fill(DROPPED);
    let size = 0;
    for (let run = 0; run < renumbered.length; run++) {
      if (!isKept(run)) continue;
      this.#fields.copyWithin(size * WIDTH, run * WIDTH, (run + 1) * WIDTH);
      this.#tasks[size] = this.taskOf(run);
      renumbered[run] = size++;
    }
    this.#tasks.length = size;
    return renumbered;
  }
}
