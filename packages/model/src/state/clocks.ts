import { setLatest } from "../numbers/collections.ts";
import { median } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { minSkewMs, maxSkewMs, readings, tolerance, maxHosts } = PARAMETERS.clocks;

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
    if (!lags || lags.length < readings) return 0;
    const skewMs = median(lags);
    const isSteady = lags.every((lagMs) => Math.abs(lagMs - skewMs) <= tolerance * skewMs);
    // A clock that was put right needs no more help.
    return isSteady && this.latestMs - statedMs > minSkewMs ? skewMs : 0;
  }

  observe(host: string | undefined, statedMs: number): void {
    const lagMs = this.latestMs - statedMs;
    if (lagMs < 0) this.latestMs = statedMs;
    if (host === undefined) return;
    if (lagMs < minSkewMs || lagMs > maxSkewMs) return void this.#lags.delete(host);
    const earlier = this.#lags.get(host) ?? [];
    if (earlier.at(-1)?.[0] === this.latestMs) return;
    setLatest(this.#lags, host, [...earlier, [this.latestMs, lagMs] as [number, number]].slice(-readings), maxHosts);
  }
}
