import { KeyTable } from "./key-table.ts";
import { DROPPED, type Measurements, type Sighting, Sightings } from "./sightings.ts";

const CAPACITY = 100_000;
const SWEEP_EVERY = CAPACITY / 4;
/** So that a busy workflow cannot push out all that is known of a monthly task. */
const KEPT_PER_TASK_TYPE = 20;
/** Over a year, so that a yearly task still finds its last run. */
const MAX_AGE_MS = 400 * 86_400_000;

/** Finished runs by key, in event-time order, so that context can be read as it stood at any moment. */
export class Timelines {
  readonly #sightings = new Sightings();
  /** Most keys have one sighting, and lead to its number. The others lead to `~index` in `#lines`. */
  readonly #byKey = new KeyTable();
  #lines: number[][] = [];
  addedSinceSweep = 0;

  get size(): number {
    return this.#sightings.size;
  }

  /** Given to `restore` one by one, they make the same timelines. */
  *sightings(): Iterable<Sighting> {
    for (let number = 0; number < this.size; number++) yield this.#sightings.at(number);
  }

  add(sighting: Sighting): void {
    this.restore(sighting);
    if (++this.addedSinceSweep >= SWEEP_EVERY) this.#sweep();
  }

  restore(sighting: Sighting): void {
    const number = this.#sightings.add(sighting);
    for (const key of sighting.keys) this.#index(key, number);
  }

  /** Up to `count` runs that finished strictly before `beforeMs`, oldest first. */
  latest(key: number, beforeMs: number, count: number): Measurements[] {
    return this.#latest(key, beforeMs, count).map((number) => this.#sightings.measurementsAt(number));
  }

  /** The durations of those of the `latest` that finished from `sinceMs` on. */
  durations(key: number, { sinceMs, beforeMs }: { sinceMs: number; beforeMs: number }, count: number): number[] {
    const sightings = this.#sightings;
    const durations: number[] = [];
    for (const number of this.#latest(key, beforeMs, count)) {
      if (sightings.timeAt(number) >= sinceMs) durations.push(sightings.secondsAt(number));
    }
    return durations;
  }

  forget(typeKey: number): void {
    this.#keepOnly((number) => this.#sightings.typeKeyAt(number) !== typeKey);
  }

  #latest(key: number, beforeMs: number, count: number): number[] {
    const found = this.#byKey.get(key);
    if (found === undefined) return [];
    const line = found < 0 ? this.#lines[~found]! : [found];
    const end = this.#countBefore(line, beforeMs, "exclusive");
    return line.slice(Math.max(0, end - count), end);
  }

  #index(key: number, number: number): void {
    const found = this.#byKey.get(key);
    if (found === undefined) return this.#byKey.set(key, number);
    if (found >= 0) this.#byKey.set(key, ~(this.#lines.push([found]) - 1));
    const line = found < 0 ? this.#lines[~found]! : this.#lines.at(-1)!;
    const position = this.#countBefore(line, this.#sightings.timeAt(number), "inclusive");
    if (position === line.length) line.push(number);
    else line.splice(position, 0, number);
  }

  /** By bisection, but from the end, where nearly every search ends. */
  #countBefore(line: readonly number[], atMs: number, bound: "exclusive" | "inclusive"): number {
    let low = 0;
    let high = line.length;
    for (let middle = high - 1; low < high; middle = (low + high) >>> 1) {
      const otherMs = this.#sightings.timeAt(line[middle]!);
      if (otherMs < atMs || (otherMs === atMs && bound === "inclusive")) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #sweep(): void {
    this.addedSinceSweep = 0;
    const sightings = this.#sightings;
    const newestFirst = Array.from({ length: this.size }, (_, number) => number)
      .sort((a, b) => sightings.timeAt(a) - sightings.timeAt(b))
      .reverse();
    const expiredBeforeMs = sightings.timeAt(newestFirst[0]!) - MAX_AGE_MS;
    const newerOfType = new Map<number, number>();
    const isKept = new Uint8Array(this.size);
    newestFirst.forEach((number, newer) => {
      const typeKey = sightings.typeKeyAt(number);
      const ofType = newerOfType.get(typeKey) ?? 0;
      newerOfType.set(typeKey, ofType + 1);
      isKept[number] = +(
        sightings.timeAt(number) >= expiredBeforeMs &&
        (newer < CAPACITY || ofType < KEPT_PER_TASK_TYPE)
      );
    });
    if (isKept.includes(0)) this.#keepOnly((number) => isKept[number] === 1);
  }

  #keepOnly(isKept: (number: number) => boolean): void {
    const renumbered = this.#sightings.keepOnly(isKept);
    const lines = this.#lines;
    this.#lines = [];
    this.#byKey.rewrite((found) => {
      if (found >= 0) return renumbered[found] === DROPPED ? undefined : renumbered[found];
      const line = lines[~found]!.map((number) => renumbered[number]!).filter((number) => number !== DROPPED);
      return line.length > 1 ? ~(this.#lines.push(line) - 1) : line[0];
    });
  }
}
