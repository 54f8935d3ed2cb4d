const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/**
 * Every number that was chosen by judgement or by trial, with its reason. Users never set these: see `settings.ts`.
 * Deviations, doubts and shifts are on the log scale, where 0.1 is about 10%.
 */
export const PARAMETERS = {
  features: {
    /** Bounds on a model's size, well above what engines send. */
    maxColumns: 160,
    maxLabels: 250,
    maxRememberedValues: 500,
    /** A trend gives only the commonest labels a term, since its cost grows with the cube of the terms. */
    maxLabelTerms: 40,
    /** A bend in the trend needs rows on both sides. */
    rowsPerKnot: 20,
    maxKnots: 3,
    /** Fewer machine types than this are cheap to learn one by one. */
    catalogueTypes: 10,
    /** How far a trend is followed beyond the range seen, in lengths of that range. An upstream time is a noisier guide. */
    inputReach: 6,
    upstreamReach: 1,
    /** An input that this share of the runs had is expected of every request. */
    usualPresence: 0.95,
    /** An input with more distinct values than this share of its runs is an id: a new value is no surprise. */
    idLikeShare: 0.2,
    /** A limit or an answer this many times the largest seen gets a warning. */
    farFactor: 4,
  },

  context: {
    /** A workflow keeps its latest runs, and more while they are fresh enough to be upstream of a task to come. */
    keptRuns: 10_000,
    busyRuns: 100_000,
    busyMs: 2 * DAY_MS,
    /** So that a busy task type cannot push out all that is known of a monthly one. */
    keptPerTaskType: 20,
    /** Over a year, so that a yearly task still finds its last run. */
    maxAgeMs: 400 * DAY_MS,
    /** The runs in each group's median. The closer the group, the fewer it needs. */
    depths: { recent: 9, work: 3, repeat: 7, subject: 5, label: 7 },
    /** Bounds on the work for one prediction. */
    maxLabelGroups: 4,
    maxUpstreamTasks: 16,
    maxPieces: 512,
  },

  slowness: {
    /** A workflow run starts out as slow as the one before, with the weight of this many tasks. */
    priorWeight: 0.4,
    /** Slowness follows about this many tasks, so that it can change during a run. */
    memory: 12,
    /** A task this short counts half. */
    halfWeightSeconds: 5,
    /** The n-th task of one type in a run counts 1 / n to this power. */
    siblingDecay: 0.5,
    /** One odd task says little about its run. */
    maxEvidence: 1.5,
    /** Keeps a task that took no time off the far end of the log scale. */
    offsetSeconds: 0.05,
    /** A task is compared with this many earlier workflow runs, and at most this many tasks in them. */
    runsCompared: 3,
    typeDepth: 40,
    /** Bounds on what is stored. Revisions smaller than `resolution` are merged. */
    keptRuns: 50,
    keptRevisions: 100,
    resolution: 0.03,
    /** Fewer workflow runs cannot show how much they differ. */
    minRunsForVariance: 4,
  },

  similar: {
    /** The latest jobs of a source that an answer takes. The n-th latest counts 1 / n to the power of `ageDecay`. */
    depth: 150,
    ageDecay: 0.6,
    /** Similar jobs help where at least this many trial answers were typically within this factor. */
    minTrials: 10,
    maxErrorFactor: 3,
    /** A source is calibrated by itself from this many trials on, and by the latest ones. */
    minOwnScores: 40,
    keptErrors: 300,
    /** Jobs that all took the same do not promise that the next will. */
    priorSpread: 2,
    /** The next closest source weighs as much as this many of the latest jobs. */
    nextSourceWeight: 2,
  },

  names: {
    /** With this many task types that ran only once, a new name needs a second run to become one. Few pipelines have more. */
    maxSingleRunTypes: 200,
    /** The one-off names that are remembered, in case they come again. */
    keptOneOffs: 5_000,
  },

  clocks: {
    /** A smaller lag does no harm, and a larger one is no time zone. */
    minSkewMs: 5 * MINUTE_MS,
    maxSkewMs: 26 * HOUR_MS,
    /** A clock is behind once this many lags in a row agree within this share. */
    readings: 3,
    tolerance: 0.2,
    maxHosts: 2_000,
  },

  running: {
    /** Per workflow. Past the second number, lost tasks make room for new ones. */
    maxRunning: 100_000,
    maxLost: 1_000,
    /** A task is lost after a day, or this many times its p95, whichever is later. */
    minPatienceMs: DAY_MS,
    patienceFactor: 10,
    /** With no prediction to go by. */
    blindPatienceMs: 14 * DAY_MS,
  },

  machines: {
    /** A task type measures its commonest machines of each level, and asks the task types that know one best. */
    maxPerLevel: 100,
    /** A claim this many standard errors from a task type's own runs is about some other kind of task. */
    contradiction: 5,
    maxWitnesses: 32,
    /** A host is measured over this many of its runs, each against this many runs of the same time. */
    hostRuns: 15,
    /** An odd run is far more often chance than its host or provider. A catalogue's types get no more than one or two. */
    minRuns: { provider: 2, type: 1, host: 3 },
    hostNeighbours: 60,
    /** How much one machine's effect differs from one task type to another, before any evidence. */
    taskDeviation: 0.1,
    /** One run moves a machine's mean as if it were at most this far from the median. */
    maxPull: 0.3,
    /** How hard an effect is drawn towards none. Kinds of machine nearly always differ, and one cluster's hosts seldom do. */
    shrinkage: { provider: 0.5, type: 0.5, host: 3 },
    /** With this many witnesses, a machine type is taken to differ from its provider by half of what they claim. */
    typePriorWitnesses: 2.5,
    /** With this many runs on a machine, a model knows it better than any witness. */
    settledRuns: 10,
  },

  trend: {
    /** Of reweighting rows and penalties. More change little. */
    rounds: 4,
    /** Residuals beyond this many deviations lose weight, and wild ones nearly all of it. */
    outlierDeviations: 3,
    /** How strongly each term's penalty is drawn to the common one. Less would overfit short histories. */
    pooling: 0.5,
  },

  contest: {
    /** Candidates are judged, and intervals calibrated, on this many of the latest runs. */
    judgedRuns: 3_000,
    /** Runs that weigh less are from before a change of shape, and their errors are not today's. */
    minJudgedWeight: 0.25,
    /** The blend's shares come in this many parts. With `shortHistoryRows` rows, half are given without evidence. */
    votes: 10,
    shortHistoryRows: 50,
    /** The most terms in a trend: for the duration, for finding steps, and for a runtime parameter. */
    durationTerms: 80,
    baselineTerms: 32,
    usageTerms: 24,
    /** A few rows need few trees, and on long histories fewer keep a model's size and training time in bounds. */
    treesOf: { fewest: 22, most: 48, rowBudget: 180_000 },
    forest: { minLeafRows: 3, featureFraction: 0.5 },
    /** Fewer trees give ragged quantiles. */
    minServedTrees: 10,
    usageTrees: 10,
    /** Below this many rows a forest adds nothing to the trend of a runtime parameter that sets no limit. */
    usageForestRows: 20,
    /** The share of the trees for early answers and for trials, which are the less precise anyway. */
    lesserEffort: 0.4,
    /** The upstream measurements that a model may use. */
    upstreamColumns: 14,
    /** Earlier durations are features only where their correlation with the duration is this many standard errors. */
    minStandardErrors: 0.7,
    /** Limits are features only where they cut the error by this share. */
    limitsGain: 0.1,
    /** With this many tasks running per finished one, a batch is under way. */
    midBatchShare: 0.2,
    /** The runs of the same work in the table's median. */
    repeatsRemembered: 9,
  },

  resting: {
    /** A shorter history is cheap to fit. */
    minRuns: 50,
    /** A loser whose error fell by less than this share, this many times in a row, is past its learning curve's elbow. */
    levelledOff: 0.02,
    flatLosses: 3,
    /** A resting candidate is tried again once the history is this many times longer. */
    growthToReturn: 4,
  },

  lowerBounds: {
    /** The range of the logistic scale of errors, from about 10% to a factor of three per deviation. */
    minScale: 0.06,
    maxScale: 0.6,
    /** From this share of lower bounds on, the bias that they reveal is corrected in full. */
    fullCorrectionShare: 0.3,
    /** With more than this share of the latest runs timing out, the others are no fair test of a model. */
    censoredShare: 0.15,
    /** The running tasks that travel with a training request. */
    maxRunning: 200,
  },

  rules: {
    /** Each run's errors fade by this with every later run, so that a record covers about 30. */
    fade: 0.97,
    /**
     * A rule's log weight is `eagerness` times its lead over the model, in standard errors. It starts `handicap`
     * behind a perfect model, and `leastHandicap` of that behind one that explains little.
     */
    eagerness: 1.5,
    handicap: 4,
    leastHandicap: 0.4,
    /** A mean is thrown far off by one wild run, so a rule counts as at most this far from the model. */
    maxShift: 1.5,
    /** A rule has no say until it has been tried this often. */
    minTrials: 3,
    /** The workflow's record counts as much as the square of this many of the task type's own runs, once it has `workflowRuns`. */
    workflowWeight: 1.5,
    workflowRuns: 20,
    /** After this many runs, an error counts as at most this many usual ones. */
    settledRuns: 5,
    wildErrors: 30,
  },

  intervals: {
    /** Fewer errors than this cannot show a skew, so each counts for both signs. */
    minErrorsForSkew: 60,
    /** Without a model: the runs used, and the deviation expected before they say otherwise. */
    historyRuns: 15,
    priorDeviation: 0.7,
    /** The further error that each warning stands for, and that of another task type's answer. */
    warningDoubt: {
      "unseen-machine": 0.3,
      "unseen-version": 0.3,
      "missing-input": 0.1,
      "unknown-input": 0.1,
      "input-out-of-range": 0.05,
    },
    borrowedDoubt: 0.6,
    /** A feature that this share of the training runs had is one whose absence the model has not learned to expect. */
    expectedPresence: 0.9,
    /** How far off an extrapolation, or a correction by the latest runs, may be, as a share of its size. */
    extrapolationDoubt: 0.25,
    correctionDoubt: 0.33,
    /** At this many runs the interval is doubled. */
    shortHistoryRuns: 4,
    /** Honest errors often reach this share of an alarm. After an alarm, the widening halves in this many runs. */
    usualSuspicion: 0.25,
    alarmHalvingRuns: 4,
    /** The step is `runs` over the length of the history, or the longest runs of one batch would widen all of the next. */
    feedback: { runs: 8, leastStep: 0.03, mostStep: 0.15, narrowest: -0.3, widest: 1.4 },
    /** From `minRuns` on the tail is capped, but never below these multiples of the median and the largest run. */
    tail: { minRuns: 5, medianFactor: 4, largestFactor: 1.2 },
    /** Whatever is known about a task still running, it may well need this much longer. */
    minOverrunDeviation: 0.25,
  },

  drift: {
    /** One run counts for at most this many deviations, so that it takes several to raise an alarm. */
    maxSurprise: 4,
    /** What each sum lets pass per run. Honest errors average 0 with a sign, and 0.8 without. */
    allowance: { slower: 0.8, faster: 0.8, wilder: 1.6 },
    /** Four runs that are far off reach this; an honest model needs thousands. */
    alarm: { slower: 11, faster: 11, wilder: 9.5 },
    /** Tasks that start together end in order of duration, so only their errors far out in the tail are evidence. */
    inBatch: { allowance: 3.5, maxSurprise: 5 },
    /** Starts that lie within this share of a run's duration are one batch. */
    sameBatchShare: 0.25,
    /** Errors under this share of the duration are no drift, however unusual. */
    materialError: 0.12,
    /** Below this deviation an error is timing noise. */
    minDeviation: 0.03,
    /** A model fitted to fewer runs has no validation worth comparing with. */
    minModelRuns: 15,
    /** A run that this many newer ones have overtaken is a backfill. */
    overtakenBy: 10,
    /** A straggler is this many times the usual longest run, which one run can move only by these factors. */
    stragglerFactor: 20,
    longestFade: 0.99,
    longestRise: 3,
    /** The wait after a first alarm. */
    backOffRuns: 6,
    /** From this share of an alarm, growth waits this many runs. */
    patienceStrength: 0.1,
    patienceRuns: 10,
    /** From this share of an alarm, answers are corrected by the errors of this many runs. */
    correctionStrength: 0.8,
    correctionRuns: 9,
    silenceMs: DAY_MS,
    keptChangePoints: 20,
  },

  regimes: {
    /** The fewest runs on either side of a step, and the depth of the search for more. */
    minRuns: 4,
    maxDepth: 3,
    /** In standard errors. High, because the best of all positions is tested, at every refit. */
    significance: 5.5,
    /** A smaller step is left to the models, and smaller noise is the clock's. */
    minStep: 0.1,
    minNoise: 0.02,
    /** A coarse forest is enough to tell a bend from a step. */
    forest: { trees: 24, minLeafRows: 5, featureFraction: 0.7 },
    /** Runs from before a step, once scaled to the new level, still show how the inputs matter. */
    earlierWeight: 0.5,
    /** If the new runs' errors are this many times the old ones', more than the level has changed. */
    reshapedErrorRatio: 2,
    /** After such a change, this many new runs need no old ones. */
    selfSufficientRuns: 10,
    /** Starts this much more scattered than the ends are not real. */
    derivedStartsRatio: 1.2,
  },

  training: {
    /** Fewer runs leave nothing to hold out, and more than the latest add cost but no accuracy. */
    minRuns: 5,
    maxRuns: 20_000,
    maxKilledRuns: 2_000,
    /** Refitting at each fifth costs six times the last fit in all, however long the history. */
    growthShare: 0.2,
    maxGrowthRuns: 2_000,
    /** A trial on fewer runs could hardly ever be decisive. A difference within this many standard errors is a draw. */
    minTrialRuns: 15,
    drawStandardErrors: 2,
    /** Runs that come this late, when the model is this far behind, are a backlog. */
    lateMs: MINUTE_MS,
    outrunFactor: 1.5,
    outrunRuns: 15,
    /** A backlog is trained until less than this share is left, and this many of its latest runs are scored. */
    backlogShare: 0.02,
    backtestRuns: 300,
  },

  limits: {
    /** A tail is judged plausible as if from at most this many runs. */
    blockRuns: 1_000,
    /** A kill at this many times the largest use is taken for a hang. */
    hangFactor: 2,
    /** Batch systems let a job run a little past its limit. */
    graceSeconds: 600,
  },
} as const;

export const { minRuns: MIN_TRAINING_RUNS, maxRuns: MAX_TRAINING_RUNS } = PARAMETERS.training;
