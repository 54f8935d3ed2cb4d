import type { WorkflowForecast } from "@runcast/contract";
import type { Pair } from "@runcast/importers";
import { asForecastRequest } from "@runcast/planning";
import { chanceText, printable, textTable } from "../terminal.ts";
import { type Document, machineOf, numberOf, overlaid, readDocuments, secondsOf } from "./arguments.ts";
import { costText, durationText, rangeText, show, timeText } from "./output.ts";
import { type PlannerOptions, plannerFor } from "./planner.ts";

const MAX_PATH_ROWS = 30;

export interface ForecastOptions extends PlannerOptions {
  slots?: string;
  finished?: string[];
  running?: Pair[];
  machine?: string;
  price?: string;
  queue?: string;
  fallback?: string;
  deadline?: string;
}

export async function showForecast(path: string, options: ForecastOptions): Promise<void> {
  const given = await readWorkflowFile(path);
  const running = options.running?.map(([id, elapsed]) => ({ id, elapsedSeconds: secondsOf("--running", elapsed) }));
  const request = overlaid(given, {
    workflow: options.workflow,
    run: options.run,
    slots: numberOf("--slots", options.slots),
    finished: options.finished && [given.finished ?? [], options.finished].flat(),
    running: running && [given.running ?? [], running].flat(),
    machine: machineOf(options.machine),
    pricePerHour: numberOf("--price", options.price),
    queueSeconds: secondsOf("--queue", options.queue),
    fallbackSeconds: secondsOf("--fallback", options.fallback),
    deadlineSeconds: secondsOf("--deadline", options.deadline),
  });
  const planner = await plannerFor(options);
  show(await planner.forecast(request), options, linesOf);
}

/** One request or WfFormat document, or else just the tasks. */
async function readWorkflowFile(path: string): Promise<Document> {
  const documents = (await readDocuments(path)).map(({ document }) => document);
  const [first] = documents;
  if (!first) throw new Error(`${path} holds no workflow`);
  if (first.task !== undefined) return { tasks: documents };
  if (documents.length > 1) throw new Error(`${path} holds several JSON objects, and the first is not a task`);
  return asForecastRequest(first) as Document;
}

function linesOf(forecast: WorkflowForecast): string[] {
  const { quantiles, criticalPath, unknown = [] } = forecast;
  if (!quantiles) {
    const names = unknown.map(({ workflow, task }) => printable(`${workflow}/${task}`)).join(", ");
    throw new Error(`nothing is known of ${names}. Check --workflow, or give such tasks a duration with --fallback`);
  }
  const rows = criticalPath.slice(0, MAX_PATH_ROWS).map(({ id, task, seconds }) => [id, task, durationText(seconds)]);
  return [
    ...finishLines(forecast),
    "",
    `Critical path: ${durationText(forecast.criticalPathSeconds)}`,
    textTable(["id", "task", "time left"], rows, { textColumns: 2 }),
    ...(criticalPath.length > rows.length ? [`and ${criticalPath.length - rows.length} more; --json lists all`] : []),
  ];
}

export function finishLines({ tasks, quantiles, finishAt, cost, deadlineChance }: WorkflowForecast): string[] {
  return [
    `Tasks      ${tasks.finished} finished, ${tasks.running} running, ${tasks.pending} pending`,
    quantiles && `Time left  ${rangeText(quantiles, durationText)}`,
    finishAt && `Finish     ${timeText(finishAt.p50)}, and by ${timeText(finishAt.p95)} with a chance of 95%`,
    cost && `Cost       ${rangeText(cost, costText)}`,
    deadlineChance === undefined ? undefined : `Deadline   met with a chance of ${chanceText(deadlineChance)}`,
  ].filter((line) => line !== undefined);
}
