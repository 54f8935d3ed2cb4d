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
    const end = number + 1 < this.size ? this.#field(number + 1, AT.firstKey) : this.#keys.length;
    const keys = this.#keys.slice(this.#field(number, AT.firstKey), end);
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

  #field(number: number, field: number): number {
    return this.#fields[number * FIELDS + field]!;
  }
}
