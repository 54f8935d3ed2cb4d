import { HOUR_MS, MINUTE_MS } from "../bounds.ts";
import { setLatest } from "../numbers/collections.ts";
import { median } from "../numbers/statistics.ts";

/** A smaller lag does no harm, and a larger one is no time zone. */
const MIN_SKEW_MS = 5 * MINUTE_MS;
const MAX_SKEW_MS = 26 * HOUR_MS;
/** A clock is behind once this many lags in a row agree within this share. */
const READINGS = 3;
export const SKEW_TOLERANCE = 0.2;
const MAX_HOSTS = 2_000;

export interface SavedClocks {
  latestMs: number;
  lags: [host: string, readings: [latestMs: number, lagMs: number][]][];
}

/**
 * Finds hosts whose clocks are behind. Their events keep arriving among the others' with the same lag. A backfill looks
 * different: it catches up, and meanwhile the others do not move on.
 */
export class Clocks {
  /** The latest event time in the workflow, which is its idea of now. */
  latestMs: number;
  readonly #lags: Map<string, [latestMs: number, lagMs: number][]>;

  constructor({ latestMs, lags }: SavedClocks = { latestMs: 0, lags: [] }) {
    this.latestMs = latestMs;
    this.#lags = new Map(lags);
  }

  toJSON(): SavedClocks {
    return { latestMs: this.latestMs, lags: [...this.#lags] };
  }

  /** What to add to a time that this host states. */
  skewOf(host: string | undefined, statedMs: number): number {
    const lags = host === undefined ? undefined : this.#lags.get(host)?.map(([, lagMs]) => lagMs);
    if (!lags || lags.length < READINGS) return 0;
    const skewMs = median(lags);
    const isSteady = lags.every((lagMs) => Math.abs(lagMs - skewMs) <= SKEW_TOLERANCE * skewMs);
    // A clock that was put right needs no more help.
    return isSteady && this.latestMs - statedMs > MIN_SKEW_MS ? skewMs : 0;
  }

  observe(host: string | undefined, statedMs: number): void {
    const lagMs = this.latestMs - statedMs;
    if (lagMs < 0) this.latestMs = statedMs;
    if (host === undefined) return;
    if (lagMs < MIN_SKEW_MS || lagMs > MAX_SKEW_MS) return void this.#lags.delete(host);
    const earlier = this.#lags.get(host) ?? [];
    if (earlier.at(-1)?.[0] === this.latestMs) return;
    setLatest(this.#lags, host, [...earlier, [this.latestMs, lagMs] as [number, number]].slice(-READINGS), MAX_HOSTS);
  }
}
