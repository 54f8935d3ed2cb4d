export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Fewer runs leave nothing to hold out. */
export const MIN_TRAINING_RUNS = 5;
/** Older runs add cost but no accuracy. */
export const MAX_TRAINING_RUNS = 20_000;
/** The level is tuned, and intervals are calibrated, on this many of the latest runs. */
export const JUDGED_RUNS = 2_000;
