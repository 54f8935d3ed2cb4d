import { hasEnded, type RunForecast, type TaskEvent } from "@runcast/contract";
import { Predictor, Shared } from "@runcast/model";
import { atOnce, type Circumstances, forecastFromEvents, listRuns, type Work } from "@runcast/planning";
import { connect } from "../connection.ts";
import { loadHistory } from "../history-options.ts";
import { secondsOf } from "../planning/arguments.ts";
import { type ForecastOptions, finishLines } from "../planning/forecast.ts";
import { durationText, show } from "../planning/output.ts";
import { inWorkflow } from "../planning/planner.ts";
import { printable } from "../terminal.ts";
import { chosenRun } from "./choose.ts";
import { endText, failureText, lengthText, nameOf, progressText, WRAPPING_UP } from "./wording.ts";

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
  const all = await loadHistory(paths, { ...options, workflow: undefined, run: undefined });
  const events = inWorkflow(all, options.workflow);
  const nowMs = Date.now();
  const predictor = Predictor.fromHistory(events);
  const { knowledge } = predictor;
  const idOf = ({ workflow, id }: TaskEvent) => JSON.stringify([workflow, id]);
  const endedIds = new Set(events.filter(hasEnded).map(idOf));
  for (const event of events) {
    if (endedIds.has(idOf(event))) continue;
    const entry = knowledge.digest(
      { kind: "event", event, receivedAtMs: nowMs },
      (key) => predictor.model(key),
      new Shared(),
    );
    knowledge.apply(entry);
  }
  const answer =
    <Result>(ask: (params: unknown, circumstances: Circumstances) => Work<Result>) =>
    (params: unknown) =>
      atOnce(ask(params, { source: knowledge, nowMs }), (request) => predictor.forecast(request));
  return { runs: answer(listRuns), forecast: answer(forecastFromEvents) };
}

function linesOf(forecast: RunForecast): string[] {
  const { state, seconds, atLeastSeconds, pace, size, holdingUp, failure } = forecast;
  if (state === "unknown") throw new Error(`${nameOf(forecast)} is not known; \`runcast runs\` lists those that are`);
  if (state === "ended") return [endText(forecast)];
  const standing = `${nameOf(forecast)} is ${state}, after ${lengthText(forecast)}`;
  if (seconds === null && atLeastSeconds === undefined && !failure)
    throw new Error(`${standing} and ${forecast.tasks.finished} finished tasks. Its finish time is not known`);
  return [
    `Run        ${standing}`,
    failure && `Failure    ${failureText(failure)}`,
    seconds !== null && `Progress   ${progressText(forecast)} of the work`,
    ...finishLines(forecast.isWrappingUp ? { ...forecast, quantiles: undefined, finishAt: undefined } : forecast),
    forecast.isWrappingUp && `Time left  ${WRAPPING_UP}`,
    atLeastSeconds !== undefined && `Time left  at least ${durationText(atLeastSeconds)}, for the tasks known so far`,
    pace &&
      `Compared   its tasks take ${pace.toFixed(1)} times the usual time, and are ${size?.toFixed(1)} times as many`,
    holdingUp && `Held up    ${printable(holdingUp.summary)}`,
  ].filter((line) => typeof line === "string");
}
