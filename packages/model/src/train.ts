import { isSucceeded, type SucceededEvent, type TaskSpec } from "@runcast/contract";
import { ContestModel } from "./contest-model.ts";
import { UPSTREAM_PREFIX } from "./context/feature-names.ts";
import { machineLabels } from "./context/machine-speeds.ts";
import { quantileOf } from "./estimate.ts";
import { familiarityOf } from "./familiarity.ts";
import { type AgedExample, bringUpToDate } from "./fit/ageing.ts";
import type { Example } from "./fit/example.ts";
import { chooseOffset, toLog } from "./fit/log-scale.ts";
import { candidatesFor, standingsAfter } from "./fit/resting.ts";
import { withStrongestUpstream } from "./fit/screening.ts";
import { fitView } from "./fit/view.ts";
import { hashText } from "./hash.ts";
import { AGELESS_MS, type ContextFeatures, type ModelSummary, type Run, type TrainingRequest } from "./journal.ts";
import { fitPinned, PinnedModel } from "./pinned-model.ts";
import type { ModelSettings } from "./settings.ts";
import { mean, median, relativeAbsoluteError, sum } from "./statistics.ts";
import type { TaskModel } from "./task-model.ts";

export const MIN_TRAINING_RUNS = 5;
export const MAX_TRAINING_RUNS = 20_000;
/** Candidates are judged, and intervals calibrated, on this many of the latest runs. */
const JUDGED_RUNS = 3000;

export interface TrainingJob {
  request: TrainingRequest;
  /** Succeeded runs, oldest first. */
  runs: readonly Run[];
  serving?: TaskModel;
  version: number;
  settings: ModelSettings;
}

export interface TrainingResult {
  /** Absent when the serving model stays. */
  model?: TaskModel;
  verdict: string;
}

type SucceededRun = Run & { event: SucceededEvent };

interface Challenger {
  model: TaskModel;
  /** Each run's duration as predicted without it. */
  heldOut: Float64Array;
}

/** Fits a challenger, and returns it unless it does worse than the serving model on runs that neither has seen. */
export function train(job: TrainingJob): TrainingResult {
  const runs = job.runs.filter((run): run is SucceededRun => isSucceeded(run.event)).slice(-MAX_TRAINING_RUNS);
  if (runs.length < MIN_TRAINING_RUNS) return { verdict: `${runs.length} runs are too few to train on` };
  const seed = hashText(job.request.key, runs.length) % 2 ** 32;
  const { twoStage } = job.settings;
  const challenger = twoStage ? pinnedChallenger(job, runs, twoStage, seed) : contestChallenger(job, runs, seed);
  return judge(challenger, runs, job);
}

function pinnedChallenger(
  job: TrainingJob,
  runs: SucceededRun[],
  method: NonNullable<ModelSettings["twoStage"]>,
  seed: number,
): Challenger {
  const events = runs.map(({ event }) => event);
  const { parts, heldOut } = fitPinned(events, method, seed);
  const facts = summaryOf(job, runs, heldOut);
  const summary = {
    ...facts,
    learner: "two-stage",
    contest: [{ learner: "two-stage", rae: facts.validationRae, share: 1 }],
  };
  return { model: new PinnedModel({ ...parts, summary, familiarity: familiarityOf(events) }), heldOut };
}

function contestChallenger(job: TrainingJob, runs: SucceededRun[], seed: number): Challenger {
  const { running = [], slowness = [], changePointsMs } = job.request;
  const slownessByLabel = new Map(slowness);
  const exampleOf = (spec: TaskSpec, context: ContextFeatures, seconds: number): Example => {
    const total = sum(machineLabels(spec.machine).map((label) => slownessByLabel.get(label) ?? 0));
    return { spec, context, slowness: total, seconds, usage: undefined, weight: 1, isRunning: false };
  };
  const finished = runs.map(({ event, context }) => ({
    ...exampleOf(event, context, event.durationSeconds),
    usage: event.usage,
  }));

  const agelessCount = runs.findLastIndex(({ finishedAtMs }) => finishedAtMs === AGELESS_MS) + 1;
  const driftRow = runs
    .slice(agelessCount)
    .findIndex(({ finishedAtMs }) => finishedAtMs >= (changePointsMs.at(-1) ?? Infinity));
  const aged: AgedExample[] = [
    ...finished.slice(0, agelessCount).map((example) => ({ ...example, factor: 1 })),
    ...(agelessCount < runs.length
      ? bringUpToDate(finished.slice(agelessCount), driftRow > 0 ? driftRow : undefined, seed)
      : []),
  ];
  const finishedIds = new Set(runs.map(({ event }) => event.id));
  const examples: Example[] = [
    ...aged,
    ...running
      .filter(({ event }) => !finishedIds.has(event.id))
      .map(({ event, context, elapsedSeconds }) => ({ ...exampleOf(event, context, elapsedSeconds), isRunning: true })),
  ];

  const isCurrent = (row: number) =>
    row < agelessCount || (row >= runs.length - JUDGED_RUNS && examples[row]!.weight > 0.25);
  const options = { seed, isCurrent, candidates: candidatesFor(job.serving?.summary, job.request.reason, runs.length) };
  const { view, standings, heldOut: levelled } = fitView(withStrongestUpstream(examples), { ...options, effort: 1 });
  const hasUpstream = view.design.columns.some(({ name }) => name.startsWith(UPSTREAM_PREFIX));
  const heldOut = new Float64Array(aged.map(({ factor }, row) => levelled[row]! / factor));
  const specs = runs.map(({ event }) => event);
  const seenLabels = new Set(specs.flatMap(({ machine }) => machineLabels(machine, ["provider", "type"])));
  const model = new ContestModel({
    summary: {
      ...summaryOf(job, runs, heldOut),
      learner: standings.reduce((best, other) => (other.share > best.share ? other : best)).learner,
      contest: standingsAfter(job.serving?.summary, standings, runs.length),
    },
    familiarity: familiarityOf(specs),
    assumedSlowness: new Map([...seenLabels].map((label) => [label, slownessByLabel.get(label) ?? 0])),
    full: view,
    early: hasUpstream ? fitView(withStrongestUpstream(examples, 0), { ...options, effort: 0.4 }).view : undefined,
  });
  return { model, heldOut };
}

function summaryOf(
  job: TrainingJob,
  runs: SucceededRun[],
  heldOut: Float64Array,
): Omit<ModelSummary, "learner" | "contest"> {
  const actual = new Float64Array(runs.slice(-JUDGED_RUNS).map(({ event }) => event.durationSeconds));
  const predicted = heldOut.subarray(-JUDGED_RUNS);
  const offset = chooseOffset(actual);
  return {
    version: job.version,
    trainedOnRuns: runs.length,
    trainedThroughMs: runs.at(-1)!.finishedAtMs,
    trainedThroughOrdinal: runs.reduce((latest, { ordinal }) => Math.max(latest, ordinal), 0),
    validationRae: relativeAbsoluteError(actual, predicted),
    validationLogError: median(
      actual.map((value, row) => Math.abs(toLog(value, offset) - toLog(predicted[row]!, offset))),
    ),
  };
}

/** A difference within this many standard errors is a draw, and a draw goes to the model that has seen more. */
const DRAW_STANDARD_ERRORS = 2;

function judge(
  { model, heldOut }: Challenger,
  runs: SucceededRun[],
  { serving, request, settings }: TrainingJob,
): TrainingResult {
  if (!serving) return { model, verdict: "the first model" };
  if (serving instanceof PinnedModel !== (settings.twoStage !== undefined))
    return { model, verdict: "the method was changed" };
  const slowness = new Map(request.slowness);
  const unseen = [...runs.keys()]
    .filter((row) => runs[row]!.ordinal > serving.summary.trainedThroughOrdinal)
    .slice(-JUDGED_RUNS);
  if (unseen.length === 0) {
    return request.reason === "manual" ? { model, verdict: "refitted on request" } : { verdict: "no new runs" };
  }
  const errorOf = (row: number, seconds: number) => Math.abs(runs[row]!.event.durationSeconds - seconds);
  const challengerErrors = unseen.map((row) => errorOf(row, heldOut[row]!));
  const servingErrors = unseen.map((row) => {
    const { seconds } = serving.answer(runs[row]!.event, runs[row]!.context, (label) => slowness.get(label));
    return errorOf(row, quantileOf(seconds, 0.5));
  });
  const losses = challengerErrors.map((error, index) => error - servingErrors[index]!);
  const meanLoss = mean(losses);
  // Measured about zero, so that one or two runs can never be decisive.
  const standardError = Math.sqrt(mean(losses.map((loss) => loss ** 2)) / losses.length);
  const [ours, theirs] = [challengerErrors, servingErrors].map((errors) => mean(errors).toPrecision(3));
  const figures = `mean error ${ours} s against ${theirs} s for version ${serving.summary.version}, on ${unseen.length} new runs`;
  const isWorse = meanLoss > DRAW_STANDARD_ERRORS * standardError + 1e-9;
  return isWorse ? { verdict: `not published: ${figures}` } : { model, verdict: figures };
}
