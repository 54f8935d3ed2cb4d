import { LRUCache } from "lru-cache";

/** Every zone's offset, and every change of it, is a multiple of this. */
export const ZONE_STEP_MS = 15 * 60_000;
const DAY_MS = 86_400_000;

export class TimeZone {
  readonly #format: Intl.DateTimeFormat;
  /** Asking `Intl` costs more than reading a whole row. */
  readonly #offsetsMs = new LRUCache<number, number>({ max: 10_000 });

  constructor(name: string) {
    try {
      this.#format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
    } catch {
      throw new Error(`unknown time zone "${name}"; expected a name such as Europe/Oslo or UTC`);
    }
  }

  /** An hour that occurs twice, when the clocks go back, is read as the first. */
  toEpochMs(wallClockMs: number): number {
    const before = this.#offsetMs(Math.floor(wallClockMs / DAY_MS - 1) * DAY_MS);
    const after = this.#offsetMs(Math.ceil(wallClockMs / DAY_MS + 1) * DAY_MS);
    const holds = (offsetMs: number) => this.#offsetMs(wallClockMs - offsetMs) === offsetMs;
    return wallClockMs - (before === after || holds(before) || !holds(after) ? before : after);
  }

  toWallClockMs(epochMs: number): number {
    return epochMs + this.#offsetMs(epochMs);
  }

  #offsetMs(epochMs: number): number {
    const step = Math.floor(epochMs / ZONE_STEP_MS);
    let offsetMs = this.#offsetsMs.get(step);
    if (offsetMs === undefined) {
      const [, sign = "", hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(this.#format.format(epochMs)) ?? [];
      offsetMs = Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
      this.#offsetsMs.set(step, offsetMs);
    }
    return offsetMs;
  }
}
