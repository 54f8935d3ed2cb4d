/** Input past these is refused with a reason. Each is well above what real engines send. */
export const LIMITS = {
  eventBytes: 1_000_000,
  batchItems: 10_000,
  nameCharacters: 1_024,
  labelCharacters: 4_096,
  inputsPerEvent: 1_000,
  parentsPerEvent: 10_000,
  graphTasks: 5_000,
  candidateMachines: 2_000,
  workflowTasks: 50_000,
  workflowEdges: 1_000_000,
  durationSeconds: 10 * 365 * 86_400,
  /** A producer in the wrong time zone is off by less than a day; anything further is a broken clock. */
  futureSkewMs: 86_400_000,
} as const;
