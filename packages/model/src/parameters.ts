export const CONTEXT_KINDS = ["upstream", "repeats", "recent", "slowness", "pieces", "machines", "running"] as const;
export type ContextKind = (typeof CONTEXT_KINDS)[number];

/**
 * The model's tuned numbers, each with its reason. `npm run ablate` overrides them to measure what a mechanism gains.
 * Deviations and shifts are on the log scale, where 0.1 is about 10%.
 */
export const PARAMETERS = {
  // Features

  withoutContext: [] as ContextKind[],
  /** How many of the latest like runs a median takes: of one label, and of one subject or work. */
  likeRuns: 9,
  closeRuns: 4,
  /** A late task has dozens of upstream measurements, nearly all of them copies of one size. */
  upstreamColumns: 14,
  /** Earlier durations are features only where their correlation with the duration is this many standard errors. */
  minStandardErrors: 0.7,
  /** A workflow run this many times slower or faster than those that a model has seen takes its tasks along. */
  usualSlowness: 1.2,

  // Learner

  /** The most terms in the duration's trend, and in that of a runtime parameter. */
  durationTerms: 80,
  usageTerms: 12,
  /** Rounds of reweighting the trend's rows and penalties. More change little. */
  trendRounds: 4,
  /** Errors beyond this many deviations lose weight. */
  outlierDeviations: 3,
  /** How strongly each term's penalty is drawn to the common one. Less would overfit short histories. */
  pooling: 0.5,
  /** How far the trend is followed beyond the range seen, in lengths of that range. An upstream task is a noisier guide. */
  inputReach: 5,
  upstreamReach: 0.7,
  /** In a workflow run unlike earlier ones, an answer beyond that range counts by the trend's R² to this power. */
  distrust: 7,
  /** A feature that this share of the runs had is one whose absence the trend has not learned. */
  usualPresence: 0.9,
  /** The trees that are grown on what the trend leaves, and on the duration itself. */
  remainderTrees: 32,
  plainTrees: 32,
  /** With this many runs, held-out errors have half the say in the forests' shares. */
  shareRuns: 25,
  minLeafRows: 3,
  featureFraction: 0.7,
  /** 0 leaves out the medians of the same work. */
  sameWork: 1,
  /** With more than this share of the runs timing out, the others are no fair test of a model. */
  censoredShare: 0.15,

  // Level

  /** 0 keeps the level where the trend put it. */
  level: 1,
  /** 0 makes training look for no changes in a history. */
  jumps: 1,
  /** A faster-moving level is chosen only if it cuts the forward error by this share over √runs. */
  levelEvidence: 0.4,
  /** How far off the level may be in a workflow run that is unlike earlier ones. */
  unfamiliarDeviation: 0.7,

  // Calibration

  /** The model's held-out errors weigh as much as this many forward errors. */
  heldOutWeight: 15,
  /** The error of an answer that has no errors of its own to go by. */
  priorDeviation: 0.7,
  /** The further error that each kind of warning stands for. */
  warningDeviation: 0.2,

  // Retraining

  /** While its first model is on its way, a task type fits a trend itself, up to this many runs. */
  firstRuns: 40,
  /** Refitting at each fifth costs six times the last fit in all, however long the history. */
  growthShare: 0.2,
};

export type Parameters = typeof PARAMETERS;
