import {
  DEFAULT_WORKFLOW,
  forecastRequestSchema,
  nameSchema,
  type RunForecast,
  type RunList,
  type RunTimeline,
  runsRequestSchema,
  timelineRequestSchema,
} from "@runcast/contract";
import type { WorkflowRuns } from "@runcast/model";
import { z } from "zod";
import { checked, PlanningError } from "../oracle.ts";
import type { Work } from "../work.ts";
import { forecastRun, unknownRun } from "./forecast.ts";
import type { Circumstances } from "./source.ts";
import { Survey, type SurveyedRun } from "./survey.ts";
import { stagesOf } from "./timeline.ts";

/** A longer list costs about as much as one of this many runs. */
const RUNS_AT_FULL_EFFORT = 3;

const withoutTasksSchema = z.looseObject({
  workflow: z.string().nullish(),
  tasks: z.null().optional(),
  wfformat: z.null().optional(),
});
const runRequestSchema = forecastRequestSchema.extend({
  run: z.string({ error: "name a run, or give tasks or wfformat" }).pipe(nameSchema),
});

/** Whether a request for a forecast leaves the tasks to be learned from the run's events. */
export function isAboutEvents(params: unknown): boolean {
  return withoutTasksSchema.safeParse(params).success;
}

export function* forecastFromEvents(params: unknown, circumstances: Circumstances): Work<RunForecast> {
  const { workflow = DEFAULT_WORKFLOW, run, deadlineSeconds, ...others } = checked(runRequestSchema, params);
  const [other] = Object.keys(others);
  if (other)
    throw new PlanningError(other, "needs tasks or wfformat; a forecast from a run's events learns it from them");
  const { nowMs } = circumstances;
  const found = yield* find(workflow, run, circumstances);
  if (!found) return unknownRun(workflow, run, nowMs);
  const deadlineMs = deadlineSeconds === undefined ? found.deadlineMs : nowMs + 1000 * deadlineSeconds;
  return (yield* forecastRun(found.survey, { ...found, deadlineMs }, circumstances)).forecast;
}

export function* runTimeline(params: unknown, circumstances: Circumstances): Work<RunTimeline> {
  const { workflow, run } = checked(timelineRequestSchema, params);
  const found = yield* find(workflow, run, circumstances);
  if (!found) return { ...unknownRun(workflow, run, circumstances.nowMs), stages: [] };
  const answer = yield* forecastRun(found.survey, found, circumstances);
  return { ...answer.forecast, stages: stagesOf(found.log, answer) };
}

export function* listRuns(params: unknown, circumstances: Circumstances): Work<RunList> {
  const { workflow, limit } = checked(runsRequestSchema, params ?? {});
  const runs = yield* surveyed(workflow === undefined ? circumstances.source.workflows() : [workflow], circumstances);
  const underWay = runs.filter(({ ending }) => !ending).sort((a, b) => b.log.facts.firstMs - a.log.facts.firstMs);
  const ended = runs.filter(({ ending }) => ending).sort((a, b) => b.log.facts.lastMs - a.log.facts.lastMs);
  const effort = Math.min(1, RUNS_AT_FULL_EFFORT / Math.min(limit, underWay.length));
  return {
    underWayCount: underWay.length,
    underWay: yield* forecastEach(underWay.slice(0, limit), { ...circumstances, effort }),
    recent: yield* forecastEach(ended.slice(0, limit), circumstances),
  };
}

/** Every run that may still be under way. */
export function* forecastsUnderWay(circumstances: Circumstances): Work<RunForecast[]> {
  const runs = yield* surveyed(circumstances.source.workflows(), circumstances);
  return yield* forecastEach(
    runs.filter(({ ending }) => !ending),
    circumstances,
  );
}

/** The runs under way that have a deadline, or as many of them as `limit` with the earliest. */
export function* forecastsWithDeadlines(circumstances: Circumstances, limit: number): Work<RunForecast[]> {
  const { source } = circumstances;
  const hasDeadline = (runs?: WorkflowRuns) => runs?.all().some((log) => runs.deadlineMsOf(log) !== undefined);
  const workflows = [...source.workflows()].filter((workflow) => hasDeadline(source.runsOf(workflow)));
  const runs = yield* surveyed(workflows, circumstances);
  const due = runs.filter(({ ending, deadlineMs }) => !ending && deadlineMs !== undefined);
  return yield* forecastEach(due.sort((a, b) => a.deadlineMs! - b.deadlineMs!).slice(0, limit), circumstances);
}

type RunInSurvey = SurveyedRun & { survey: Survey };

function* find(workflow: string, run: string, circumstances: Circumstances): Work<RunInSurvey | undefined> {
  return (yield* surveyed([workflow], circumstances)).find(({ log }) => log.facts.name === run);
}

function* surveyed(workflows: Iterable<string>, { source, nowMs }: Circumstances): Work<RunInSurvey[]> {
  const runs: RunInSurvey[] = [];
  for (const workflow of workflows) {
    const store = source.runsOf(workflow);
    if (!store) continue;
    const survey = new Survey(workflow, store, nowMs);
    runs.push(...survey.runs.map((run) => ({ ...run, survey })));
    yield;
  }
  return runs;
}

function* forecastEach(runs: RunInSurvey[], circumstances: Circumstances): Work<RunForecast[]> {
  const forecasts: RunForecast[] = [];
  for (const run of runs) forecasts.push((yield* forecastRun(run.survey, run, circumstances)).forecast);
  return forecasts;
}
