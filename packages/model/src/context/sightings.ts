/** What a finished run tells the tasks downstream of it. */
export interface Measurements {
  task: string;
  seconds: number;
  cpuSeconds?: number;
  readBytes?: number;
  writeBytes?: number;
}

/** A finished run, cut down to what later tasks' context needs. */
export interface Sighting extends Measurements {
  atMs: number;
  /** The timelines that it is on. The first is its task type's. */
  keys: number[];
}

const AT = { atMs: 0, seconds: 1, cpuSeconds: 2, readBytes: 3, writeBytes: 4, firstKey: 5 } as const;
const FIELDS = 6;

export const DROPPED = -1;

const known = (value: number) => (Number.isNaN(value) ? undefined : value);

/** Sightings, numbered as they are added. They lie in flat lists of numbers, which cost the garbage collector nothing. */
export class Sightings {
  readonly #fields: number[] = [];
  readonly #keys: number[] = [];
  readonly #tasks: string[] = [];

  get size(): number {
    return this.#tasks.length;
  }

  add({ atMs, task, seconds, cpuSeconds = NaN, readBytes = NaN, writeBytes = NaN, keys }: Sighting): number {
    this.#fields.push(atMs, seconds, cpuSeconds, readBytes, writeBytes, this.#keys.length);
    for (const key of keys) this.#keys.push(key);
    return this.#tasks.push(task) - 1;
  }

  at(number: number): Sighting {
    const { task, seconds, cpuSeconds, readBytes, writeBytes } = this.measurementsAt(number);
    const keys = this.#keys.slice(this.#field(number, AT.firstKey), this.#keysEnd(number));
    return { atMs: this.timeAt(number), task, seconds, cpuSeconds, readBytes, writeBytes, keys };
  }

  measurementsAt(number: number): Measurements {
    return {
      task: this.#tasks[number]!,
      seconds: this.secondsAt(number),
      cpuSeconds: known(this.#field(number, AT.cpuSeconds)),
      readBytes: known(this.#field(number, AT.readBytes)),
      writeBytes: known(this.#field(number, AT.writeBytes)),
    };
  }

  timeAt(number: number): number {
    return this.#field(number, AT.atMs);
  }

  secondsAt(number: number): number {
    return this.#field(number, AT.seconds);
  }

  typeKeyAt(number: number): number {
    return this.#keys[this.#field(number, AT.firstKey)]!;
  }

  /** Closes the gaps that the others leave, and gives each sighting's new number, or DROPPED. */
  keepOnly(isKept: (number: number) => boolean): Int32Array {
    const [fields, keys, tasks] = [this.#fields, this.#keys, this.#tasks];
    const renumbered = new Int32Array(this.size).fill(DROPPED);
    let size = 0;
    let keyCount = 0;
    for (let number = 0; number < renumbered.length; number++) {
      if (!isKept(number)) continue;
      const [firstKey, keysEnd] = [this.#field(number, AT.firstKey), this.#keysEnd(number)];
      for (let field = 0; field < FIELDS; field++) fields[size * FIELDS + field] = this.#field(number, field);
      fields[size * FIELDS + AT.firstKey] = keyCount;
      for (let at = firstKey; at < keysEnd; at++) keys[keyCount++] = keys[at]!;
      tasks[size] = tasks[number]!;
      renumbered[number] = size++;
    }
    [fields.length, keys.length, tasks.length] = [size * FIELDS, keyCount, size];
    return renumbered;
  }

  #keysEnd(number: number): number {
    return number + 1 < this.size ? this.#field(number + 1, AT.firstKey) : this.#keys.length;
  }

  #field(number: number, field: number): number {
    return this.#fields[number * FIELDS + field]!;
  }
}
