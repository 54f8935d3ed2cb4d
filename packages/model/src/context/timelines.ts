/** A finished run, cut down to what later tasks' context needs. */
export interface Sighting {
  atMs: number;
  task: string;
  seconds: number;
  cpuSeconds?: number;
  readBytes?: number;
  writeBytes?: number;
  /** The timelines that it is on. The first is its task type's. */
  keys: number[];
}

const CAPACITY = 100_000;
const SWEEP_EVERY = CAPACITY / 4;
/** So that a busy workflow cannot push out all that is known of a monthly task. */
const KEPT_PER_TASK_TYPE = 20;
/** Over a year, so that a yearly task still finds its last run. */
const MAX_AGE_MS = 400 * 86_400_000;

/** Finished runs by key, in event-time order, so that context can be read as it stood at any moment. */
export class Timelines {
  #sightings: Sighting[] = [];
  #byKey = new Map<number, Sighting[]>();
  #addedSinceSweep = 0;

  get sightings(): readonly Sighting[] {
    return this.#sightings;
  }

  get addedSinceSweep(): number {
    return this.#addedSinceSweep;
  }

  static restore(sightings: readonly Sighting[], addedSinceSweep: number): Timelines {
    const timelines = new Timelines();
    for (const sighting of sightings) timelines.#index(sighting);
    timelines.#addedSinceSweep = addedSinceSweep;
    return timelines;
  }

  add(sighting: Sighting): void {
    this.#index(sighting);
    if (++this.#addedSinceSweep >= SWEEP_EVERY) this.#sweep();
  }

  /** Up to `count` runs that finished strictly before `beforeMs`, oldest first. */
  latest(key: number, beforeMs: number, count: number): Sighting[] {
    const line = this.#byKey.get(key);
    if (!line) return [];
    const end = firstIndex(line, ({ atMs }) => atMs >= beforeMs);
    return line.slice(Math.max(0, end - count), end);
  }

  forget(typeKey: number): void {
    this.#drop(new Set(this.#byKey.get(typeKey)));
  }

  #index(sighting: Sighting): void {
    this.#sightings.push(sighting);
    for (const key of sighting.keys) {
      const line = this.#byKey.get(key);
      if (!line) this.#byKey.set(key, [sighting]);
      else if (line.at(-1)!.atMs <= sighting.atMs) line.push(sighting);
      else
        line.splice(
          firstIndex(line, ({ atMs }) => atMs > sighting.atMs),
          0,
          sighting,
        );
    }
  }

  #sweep(): void {
    this.#addedSinceSweep = 0;
    const oldestFirst = this.#sightings.toSorted((a, b) => a.atMs - b.atMs);
    const expiredBeforeMs = oldestFirst.at(-1)!.atMs - MAX_AGE_MS;
    const excess = oldestFirst.length - CAPACITY;
    const isKept = ({ atMs, keys }: Sighting, index: number) =>
      atMs >= expiredBeforeMs && (index >= excess || this.#isAmongLatest(keys[0]!, oldestFirst[index]!));
    this.#drop(new Set(oldestFirst.filter((sighting, index) => !isKept(sighting, index))));
  }

  #isAmongLatest(typeKey: number, sighting: Sighting): boolean {
    return this.#byKey.get(typeKey)!.includes(sighting, -KEPT_PER_TASK_TYPE);
  }

  #drop(dropped: Set<Sighting>): void {
    const isKept = (sighting: Sighting) => !dropped.has(sighting);
    this.#sightings = this.#sightings.filter(isKept);
    for (const key of new Set([...dropped].flatMap(({ keys }) => keys))) {
      const line = this.#byKey.get(key)!.filter(isKept);
      if (line.length > 0) this.#byKey.set(key, line);
      else this.#byKey.delete(key);
    }
  }
}

/** The first index from which `holds` is true, by bisection. */
function firstIndex<T>(items: readonly T[], holds: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(items[middle]!)) high = middle;
    else low = middle + 1;
  }
  return low;
}
