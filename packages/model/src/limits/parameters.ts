export const MARGINS = {
  /** Memory's share of the stated risk. Spare time is cheap and spare memory is not, so time gets the small rest. */
  memoryRiskShare: 0.8,
  /** The spread that is assumed until runs have shown theirs, on the log scale. */
  priorSpread: { seconds: 0.7, memoryBytes: 0.1 },
  /** The growth with size that is assumed until runs have shown theirs. Some of any task's memory is fixed. */
  priorPower: { seconds: 1, memoryBytes: 0.75 },
  /** A tail is measured on this many of the largest runs. */
  tailRuns: 8,
  /** The range of the margin. Time varies with what no event shows, such as a busy file system. */
  factors: { seconds: [2, 8], memoryBytes: [1.005, 1.5] },
  /** Small tasks are not worth a kill, so with n runs a limit is at least floor / n^¼, and peak + floor / √n. */
  floor: { seconds: 1800, memoryBytes: 1.5 * 2 ** 30 },
  /** For least waste, the risk that is taken on the runs that are not left to the retries. */
  wasteRisk: 0.02,
} as const;

export const KILLS = {
  /** Other tasks' kills count while they are among this many of the latest like runs. */
  latestRuns: 12,
  /** With this many among them the task has changed, and the runs that succeeded no longer describe it. */
  changedAt: 4,
  /** No limit is enough for a hang or a leak, so kills raise a limit at most this many times. */
  mostFactor: 3,
} as const;
