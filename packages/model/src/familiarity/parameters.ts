export const FAMILIARITY = {
  /** A size, or a task's use, is unlike earlier ones when it is this many times the largest of them. */
  beyondFactor: 1.3,
  /** Amounts within this factor are the same. Limits are rounded, and some are computed from the input's size. */
  sameFactor: 1.1,
  /** A workflow run is unlike earlier ones once this share of its task types is. */
  unlikeShare: 0.1,
  /** It is like them once this many of its tasks have been compared. */
  provingTasks: 3,
  /** It takes this many values to call a label an id, or workflow runs in a row to trust the next unseen. */
  manyRuns: 20,
  /** Differences below these say nothing: a container's start, or a shell's memory. */
  noise: { seconds: 120, memoryBytes: 2 ** 28 },
};

/** Bounds on what is stored. */
export const KEPT = {
  precedents: 250,
  sizes: 32,
  fields: 2_000,
  labelValues: 500,
  users: 2_000,
  workflowRuns: 200,
  subjects: 10_000,
  growths: 8,
};
