import type { RunForecast } from "@runcast/contract";
import { type Attempt, MAX_TASK_TYPES_PER_RUN, MAX_TASKS_PER_RUN, type RunLog, rounded, sum } from "@runcast/model";
import { datesIn, isoOf } from "../dates.ts";
import type { Work } from "../work.ts";
import { quantilesAmong, shareWithin } from "../workflow/simulate.ts";
import { doubtAbout, plannedButUnseen, warningsOn } from "./doubts.ts";
import { chainOf, holdUpOf } from "./hold-up.ts";
import { layOut, play } from "./layout.ts";
import { outlookOf, type Scenario } from "./outlook.ts";
import { knownPlanOf } from "./plan.ts";
import { failuresOf, type OpenTasks, openTasksOf, type Present, presentOf, tasksIn } from "./present.ts";
import { lengthOf } from "./shape.ts";
import type { Circumstances } from "./source.ts";
import type { Ending, Survey, SurveyedRun } from "./survey.ts";
import { addQueueWaits } from "./waits.ts";

type Outline = Omit<RunForecast, "state">;

export interface Answer {
  forecast: RunForecast;
  open: OpenTasks;
  likeliest?: Scenario;
}

/** The finish time of a run from its events alone. */
export function* forecastRun(survey: Survey, run: SurveyedRun, circumstances: Circumstances): Work<Answer> {
  const { log, ending, deadlineMs } = run;
  const { workflow, nowMs } = survey;
  const open = openTasksOf(survey.store, log);
  const [running, queued] = ending ? [0, 0] : [open.running.length, open.queued.length];
  const outline: Outline = {
    ...emptyAnswer(workflow, log.facts.name, nowMs),
    startedAt: isoOf(log.facts.firstMs),
    deadlineAt: deadlineMs === undefined ? undefined : isoOf(deadlineMs),
    failure: ending?.outcome === "succeeded" ? undefined : failureAmong(failuresOf(log, open)),
    tasks: { finished: log.size - log.unsuccessful().length, running, queued, pending: queued },
  };
  if (ending) return { forecast: ended(outline, log, ending, deadlineMs), open };

  const present = yield* presentOf(log, open, nowMs, circumstances.effort);
  addQueueWaits(present, circumstances);
  const whole = survey.wholeRunsBeside(log);
  const doubt = doubtAbout(workflow, present, circumstances);
  const earlier =
    log.facts.isTooLarge || doubt?.isBlind ? [] : whole.length > 0 ? whole : survey.partialRunsBeside(log);
  const outlook = yield* outlookOf(present, earlier, { isUnfamiliar: !!doubt, isPartial: whole.length === 0 });
  const secondsToDeadline = deadlineMs === undefined ? undefined : (deadlineMs - nowMs) / 1000;
  if (!outlook) {
    const unlike = doubt?.isBlind ? doubt.reason : "no earlier run had most of its tasks";
    return {
      forecast: withoutFinish(outline, present, whole.length > 0 ? unlike : undefined, secondsToDeadline),
      open,
    };
  }

  const { secondsLeft, scenarios } = outlook;
  const likeliest = scenarios[0]!;
  const quantiles = quantilesAmong(secondsLeft);
  const meanOf = (valueOf: (scenario: Scenario) => number) =>
    rounded(sum(scenarios.map((each) => each.weight * valueOf(each))));
  const chain = chainOf(likeliest);
  const { holdingUp, isStalled } = holdUpOf(present, scenarios, chain);
  const left = likeliest.plan.nodes.flatMap(({ piece }) => piece ?? []);
  const warnings = [
    ...(outline.failure ? [`failed-task: ${outline.failure.task} has failed, and the time left assumes a retry`] : []),
    ...(doubt ? [`unfamiliar-run: ${doubt.reason}`] : []),
    ...(whole.length > 0 ? [] : ["no-whole-run: the earlier runs stopped short, so there may be much more to come"]),
    ...warningsOn(present, scenarios),
  ];
  const forecast: RunForecast = {
    ...outline,
    state: isStalled && (!doubt || holdingUp?.cause === "wait") ? "stalled" : "running",
    seconds: quantiles.p50,
    remainingSeconds: quantiles.p50,
    quantiles,
    finishAt: datesIn(quantiles, nowMs),
    deadlineChance: secondsToDeadline === undefined ? undefined : shareWithin(secondsLeft, secondsToDeadline),
    progress: progressOf(present, likeliest),
    pace: meanOf(({ plan }) => plan.pace.overall),
    size: meanOf(({ plan }) => plan.size),
    isWrappingUp: (left.length === 0 && outline.tasks.finished > 0) || undefined,
    holdingUp,
    criticalPath: chain.map(({ node: { task, piece }, seconds }) => {
      return { id: piece!.event?.id ?? task, task, seconds: rounded(seconds) };
    }),
    criticalPathSeconds: rounded(sum(chain.map(({ seconds }) => seconds))),
    tasks: { ...outline.tasks, pending: tasksIn(left) - running },
    earlierRuns: scenarios.length,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
  return { forecast, open, likeliest };
}

export function unknownRun(workflow: string, run: string, nowMs: number): RunForecast {
  const warnings = ["unknown-run: no event of this workflow has named this run, or it ended long ago"];
  return { ...emptyAnswer(workflow, run, nowMs), state: "unknown", warnings };
}

function emptyAnswer(workflow: string, run: string, nowMs: number): Outline {
  return {
    workflow,
    run,
    at: isoOf(nowMs),
    seconds: null,
    remainingSeconds: null,
    criticalPath: [],
    criticalPathSeconds: 0,
    tasks: { finished: 0, running: 0, pending: 0 },
    earlierRuns: 0,
  };
}

function failureAmong([first, ...others]: Attempt[]): RunForecast["failure"] {
  if (!first) return undefined;
  const { task, subject, endReason, endMs } = first;
  return { task, subject, endReason, at: isoOf(endMs), others: others.length };
}

function ended(outline: Outline, { facts }: RunLog, ending: Ending, deadlineMs: number | undefined): RunForecast {
  const quantiles = { p05: 0, p50: 0, p95: 0 };
  const hasSucceeded = ending.outcome === "succeeded";
  return {
    ...outline,
    ...ending,
    state: "ended",
    endedAt: isoOf(facts.lastMs),
    seconds: 0,
    remainingSeconds: 0,
    quantiles,
    finishAt: datesIn(quantiles, facts.lastMs),
    progress: hasSucceeded ? 1 : undefined,
    deadlineChance: deadlineMs === undefined ? undefined : Number(hasSucceeded && facts.lastMs <= deadlineMs),
  };
}

/** With no earlier run to tell what is to come, the tasks that are known give a lower bound. */
function withoutFinish(
  outline: Outline,
  present: Present,
  unlike: string | undefined,
  secondsToDeadline?: number,
): RunForecast {
  const { log, stages, peak } = present;
  const known = layOut(Array.from(stages.values(), (stage) => knownPlanOf(stage)));
  const unstarted = plannedButUnseen(present);
  const { holdingUp } = holdUpOf(present, [], []);
  const warning = log.facts.isTooLarge
    ? `too-large: the run has over ${MAX_TASKS_PER_RUN} tasks or ${MAX_TASK_TYPES_PER_RUN} task types`
    : unlike
      ? `unfamiliar-run: ${unlike}, so there is no finish time yet`
      : "first-run: no earlier run of this workflow has succeeded, so what is still to come is not known";
  return {
    ...outline,
    state: "running",
    atLeastSeconds: rounded(play(known, peak || Infinity)(0.5).seconds) || undefined,
    holdingUp: holdingUp?.cause === "queue" ? holdingUp : undefined,
    deadlineChance: secondsToDeadline !== undefined && secondsToDeadline < 0 ? 0 : undefined,
    tasks: { ...outline.tasks, pending: outline.tasks.pending + unstarted.length },
    unknown:
      unstarted.length > 0 ? unstarted.map((task) => ({ workflow: outline.workflow, task, tasks: 1 })) : undefined,
    warnings: [warning],
  };
}

/** In seconds of its tasks. */
function progressOf({ shape }: Present, { plan, played }: Scenario): number {
  let [done, left] = [sum(shape.spans.map(lengthOf)), 0];
  for (const [at, { piece }] of plan.nodes.entries()) {
    if (!piece) continue;
    done += piece.tasks * piece.elapsed;
    left += piece.tasks * (piece.state === "running" ? played.lengths[at]! : piece.seconds.median);
  }
  return left > 0 ? rounded(done / (done + left)) : Number(shape.spans.length > 0);
}
