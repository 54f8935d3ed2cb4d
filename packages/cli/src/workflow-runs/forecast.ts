import type { RunForecast } from "@runcast/contract";
import { statedSpan, WorkflowRuns } from "@runcast/model";
import { atOnce, forecastFromEvents, listRuns } from "@runcast/planning";
import { connect } from "../connection.ts";
import { loadHistory } from "../history-options.ts";
import { secondsOf } from "../planning/arguments.ts";
import { type ForecastOptions, finishLines } from "../planning/forecast.ts";
import { show } from "../planning/output.ts";
import { inWorkflow } from "../planning/planner.ts";
import { printable } from "../terminal.ts";
import { chosenRun } from "./choose.ts";
import { endText, lengthText, nameOf, progressText } from "./wording.ts";

const NEED_A_FILE = ["slots", "finished", "running", "machine", "price", "queue", "fallback"] as const;

/** `runcast forecast` with no file: from the run's events, in the running system or in `--history`. */
export async function showRunForecast(options: ForecastOptions): Promise<void> {
  const misplaced = NEED_A_FILE.find((name) => options[name] !== undefined);
  if (misplaced)
    throw new Error(`--${misplaced} needs a file of tasks; a forecast from a run's events does without it`);
  const deadlineSeconds = secondsOf("--deadline", options.deadline);
  const answerer = options.history ? await fromHistory(options.history, options) : connect(options);
  const chosen = await chosenRun(options, (params) => answerer.runs(params));
  if (!chosen) throw new Error("no workflow run is under way. Name one with --run, or give a file of tasks");
  show((await answerer.forecast({ ...chosen, deadlineSeconds })) as RunForecast, options, linesOf);
}

async function fromHistory(paths: string[], options: ForecastOptions) {
  const events = await loadHistory(paths, { ...options, workflow: undefined, run: undefined });
  const nowMs = Date.now();
  const byWorkflow = new Map<string, WorkflowRuns>();
  for (const event of inWorkflow(events, options.workflow)) {
    const runs = byWorkflow.get(event.workflow) ?? new WorkflowRuns();
    byWorkflow.set(event.workflow, runs);
    const { startedAtMs = nowMs, finishedAtMs = nowMs } = statedSpan(event) ?? {};
    if (event.status === "running") runs.started(event, startedAtMs);
    else if (event.status !== "queued") runs.ended(event, finishedAtMs);
  }
  const source = { workflows: () => byWorkflow.keys(), runsOf: (workflow: string) => byWorkflow.get(workflow) };
  return {
    runs: (params: unknown) => atOnce(listRuns(params, source, nowMs)),
    forecast: (params: unknown) => atOnce(forecastFromEvents(params, source, nowMs)),
  };
}

function linesOf(forecast: RunForecast): string[] {
  const { state, seconds, pace, size, holdingUp } = forecast;
  if (state === "unknown") throw new Error(`${nameOf(forecast)} is not known; \`runcast runs\` lists those that are`);
  if (state === "ended") return [endText(forecast)];
  const standing = `${nameOf(forecast)} is ${state}, after ${lengthText(forecast)}`;
  if (seconds === null)
    throw new Error(`${standing} and ${forecast.tasks.finished} finished tasks. Its finish time is not known`);
  return [
    `Run        ${standing}`,
    `Progress   ${progressText(forecast)} of the work`,
    ...finishLines(forecast),
    `Compared   ${pace?.toFixed(1)} times the usual time for its work, and ${size?.toFixed(1)} times the usual tasks`,
    ...(holdingUp ? [`Held up    ${printable(holdingUp.summary)}`] : []),
  ];
}
