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
import { forecastRun, unknownRun } from "./forecast.ts";
import { Survey, type SurveyedRun } from "./survey.ts";
import { stagesOf } from "./timeline.ts";
import type { Work } from "./work.ts";

/** Where the workflows' runs are kept. */
export interface RunSource {
  workflows(): Iterable<string>;
  runsOf(workflow: string): WorkflowRuns | undefined;
}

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

export function* forecastFromEvents(params: unknown, source: RunSource, nowMs: number): Work<RunForecast> {
  const { workflow = DEFAULT_WORKFLOW, run, deadlineSeconds, ...others } = checked(runRequestSchema, params);
  const [other] = Object.keys(others);
  if (other)
    throw new PlanningError(other, "needs tasks or wfformat; a forecast from a run's events learns it from them");
  const survey = surveyOf(source, workflow, nowMs);
  const found = survey.find(run);
  if (!found) return unknownRun(workflow, run, nowMs);
  const deadlineMs = deadlineSeconds === undefined ? found.deadlineMs : nowMs + 1000 * deadlineSeconds;
  return (yield* forecastRun(survey, { ...found, deadlineMs })).forecast;
}

export function* runTimeline(params: unknown, source: RunSource, nowMs: number): Work<RunTimeline> {
  const { workflow, run } = checked(timelineRequestSchema, params);
  const survey = surveyOf(source, workflow, nowMs);
  const found = survey.find(run);
  if (!found) return { ...unknownRun(workflow, run, nowMs), stages: [] };
  const { forecast, outlook } = yield* forecastRun(survey, found);
  return { ...forecast, stages: stagesOf(found.log, forecast, outlook) };
}

export function* listRuns(params: unknown, source: RunSource, nowMs: number): Work<RunList> {
  const { workflow, limit } = checked(runsRequestSchema, params ?? {});
  const runs = yield* surveyed(source, workflow === undefined ? source.workflows() : [workflow], nowMs);
  const underWay = runs.filter(({ outcome }) => !outcome).sort((a, b) => b.log.facts.firstMs - a.log.facts.firstMs);
  const ended = runs.filter(({ outcome }) => outcome).sort((a, b) => b.log.facts.lastMs - a.log.facts.lastMs);
  return {
    underWayCount: underWay.length,
    underWay: yield* forecastEach(underWay.slice(0, limit)),
    recent: yield* forecastEach(ended.slice(0, limit)),
  };
}

/** Every run that may still be under way. */
export function* forecastsUnderWay(source: RunSource, nowMs: number): Work<RunForecast[]> {
  const runs = yield* surveyed(source, source.workflows(), nowMs);
  return yield* forecastEach(runs.filter(({ outcome }) => !outcome));
}

/** The runs under way that have a deadline, or as many of them as `limit` with the earliest. */
export function* forecastsWithDeadlines(source: RunSource, nowMs: number, limit: number): Work<RunForecast[]> {
  const hasDeadline = (runs?: WorkflowRuns) => runs?.all().some((log) => runs.deadlineMsOf(log) !== undefined);
  const workflows = [...source.workflows()].filter((workflow) => hasDeadline(source.runsOf(workflow)));
  const runs = yield* surveyed(source, workflows, nowMs);
  const due = runs.filter(({ outcome, deadlineMs }) => !outcome && deadlineMs !== undefined);
  return yield* forecastEach(due.sort((a, b) => a.deadlineMs! - b.deadlineMs!).slice(0, limit));
}

type RunInSurvey = SurveyedRun & { survey: Survey };

function surveyOf(source: RunSource, workflow: string, nowMs: number): Survey {
  return new Survey(workflow, source.runsOf(workflow), nowMs);
}

function* surveyed(source: RunSource, workflows: Iterable<string>, nowMs: number): Work<RunInSurvey[]> {
  const runs: RunInSurvey[] = [];
  for (const workflow of workflows) {
    const survey = surveyOf(source, workflow, nowMs);
    runs.push(...survey.runs.map((run) => ({ ...run, survey })));
    yield;
  }
  return runs;
}

function* forecastEach(runs: RunInSurvey[]): Work<RunForecast[]> {
  const forecasts: RunForecast[] = [];
  for (const run of runs) forecasts.push((yield* forecastRun(run.survey, run)).forecast);
  return forecasts;
}
