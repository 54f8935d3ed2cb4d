/** Time and usage of upstream tasks. Unknown while those are unfinished. */
export const UPSTREAM_PREFIX = "upstream.";

/** Durations of the task type's own earlier runs. They move with the task when it drifts. */
export const OWN_PREFIX = "own.";

/** Median duration of the same inputs and subject on the same kind of machine. */
export const REPEAT_FEATURE = `${OWN_PREFIX}repeat.median`;

/** Median duration of the latest runs. */
export const RECENT_FEATURE = `${OWN_PREFIX}recent.median`;

/** The latest runs, of the task type or of one label value. */
export function isRecentFeature(name: string): boolean {
  return name.startsWith(`${OWN_PREFIX}recent.`) || name.startsWith(`${OWN_PREFIX}label.`);
}
