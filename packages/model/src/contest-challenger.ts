import type { TaskSpec } from "@runcast/contract";
import { type Challenger, JUDGED_RUNS, type SucceededRun, summaryOf, type TrainingJob } from "./challenger.ts";
import { ContestModel } from "./contest-model.ts";
import { isRecentFeature, REPEAT_FEATURE, UPSTREAM_PREFIX } from "./context/feature-names.ts";
import { machineLabels } from "./context/machine-speeds.ts";
import { familiarityOf } from "./familiarity.ts";
import { bringUpToDate } from "./fit/ageing.ts";
import { chronologyOf } from "./fit/chronology.ts";
import { type Example, withoutFeatures } from "./fit/example.ts";
import { candidatesFor, standingsAfter } from "./fit/resting.ts";
import { withStrongestUpstream } from "./fit/screening.ts";
import { fitView } from "./fit/view.ts";
import { AGELESS_MS, type ContextFeatures, type Run } from "./journal.ts";
import { sum } from "./statistics.ts";

/** Early answers are the less precise anyway, so they get this share of the trees. */
const EARLY_EFFORT = 0.4;
/** Runs that weigh less than this are from before a change of shape, and their errors are not today's. */
const MIN_JUDGED_WEIGHT = 0.25;

/**
 * With this many tasks running per finished one, the latest runs to finish are just the batch's shortest, and a
 * model that saw them would take a late start for a short task.
 */
const MID_BATCH_SHARE = 0.2;

const hasAge = ({ finishedAtMs, isStraggler }: Run) => finishedAtMs !== AGELESS_MS && !isStraggler;

export function contestChallenger(job: TrainingJob<SucceededRun>, seed: number): Challenger {
  const { request, serving } = job;
  const slowness = new Map(request.slowness);
  const exampleOf = (spec: TaskSpec, context: ContextFeatures, seconds: number): Example => ({
    spec,
    context,
    slowness: sum(machineLabels(spec.machine).map((label) => slowness.get(label) ?? 0)),
    seconds,
    usage: undefined,
    weight: 1,
    isRunning: false,
  });
  const finishedExample = ({ event, context }: SucceededRun) => ({
    ...exampleOf(event, context, event.durationSeconds),
    usage: event.usage,
    factor: 1,
  });

  const ageless = job.runs.filter((run) => !hasAge(run));
  const { runs: dated, timeOf } = chronologyOf(job.runs.filter(hasAge));
  const specs = job.runs.map(({ event }) => event);
  const finishedIds = new Set(specs.map(({ id }) => id));
  const running = (request.running ?? [])
    .filter(({ event }) => !finishedIds.has(event.id))
    .map(({ event, context, elapsedSeconds }) => ({ ...exampleOf(event, context, elapsedSeconds), isRunning: true }));
  const driftRows = request.changePointsMs
    .map((atMs) => dated.findIndex(({ finishedAtMs }) => finishedAtMs === atMs))
    .filter((row) => row > 0);
  const { aged, changedAt } = bringUpToDate(dated.map(finishedExample), {
    driftRows,
    runningCount: running.length,
    seed,
  });
  const finished = [...ageless.map(finishedExample), ...aged];
  const isMidBatch = running.length > MID_BATCH_SHARE * finished.length;
  const examples = [...finished, ...running].map((example) =>
    isMidBatch ? withoutFeatures(example, isRecentFeature) : example,
  );

  const isCurrent = (row: number) =>
    row < ageless.length
      ? !ageless[row]!.isStraggler || dated.length === 0
      : row >= finished.length - JUDGED_RUNS && examples[row]!.weight >= MIN_JUDGED_WEIGHT;
  // With timestamps, `last-repeats` is the same rule judged fairly: without runs that had not yet finished.
  const hasRepeats = finished.some(({ context }) => REPEAT_FEATURE in context);
  const awake = candidatesFor(serving?.summary, request.reason, finished.length);
  const options = { seed, isCurrent, candidates: awake.filter((name) => name !== "same-input" || !hasRepeats) };
  const { view, standings, heldOut: levelled } = fitView(withStrongestUpstream(examples), { ...options, effort: 1 });
  const hasUpstream = view.design.columns.some(({ name }) => name.startsWith(UPSTREAM_PREFIX));

  const byRun = new Map([...ageless, ...dated].map((run, row) => [run, levelled[row]! / finished[row]!.factor]));
  const heldOut = new Float64Array(job.runs.map((run) => byRun.get(run)!));
  const seenLabels = new Set(specs.flatMap(({ machine }) => machineLabels(machine, ["provider", "type"])));
  const model = new ContestModel({
    summary: {
      ...summaryOf(job, heldOut),
      change: changedAt > 0 ? { atMs: timeOf(dated[changedAt]!), runs: dated.length - changedAt } : undefined,
      learner: standings.reduce((best, other) => (other.share > best.share ? other : best)).learner,
      contest: standingsAfter(serving?.summary, standings, finished.length),
    },
    familiarity: familiarityOf(specs),
    assumedSlowness: new Map([...seenLabels].map((label) => [label, slowness.get(label) ?? 0])),
    full: view,
    early: hasUpstream
      ? fitView(withStrongestUpstream(examples, 0), { ...options, effort: EARLY_EFFORT }).view
      : undefined,
  });
  return { model, heldOut };
}
