import { isObject, parseDuration, parseSize, readJsonLines } from "@runcast/importers";
import { statedInputs } from "../run/inputs.ts";
import type { PlannerOptions } from "./planner.ts";

const MIN_PERIOD_SECONDS = 0.1;
const MAX_PERIOD_SECONDS = 86_400;

export type Document = Record<string, unknown>;

export interface TaskOptions extends PlannerOptions {
  with?: string[];
  subject?: string;
  toolVersion?: string;
  machine?: string;
}

/** The request that a command's argument and options describe. Options win. */
export function taskRequest(argument: string | undefined, options: TaskOptions): Document {
  const task = argument ?? options.task;
  if (task === undefined) throw new Error("name a task, before the options");
  return withTaskOptions(documentOrName(task, "task"), options);
}

export function withTaskOptions(request: Document, options: TaskOptions): Document {
  return overlaid(request, {
    workflow: options.workflow,
    subject: options.subject,
    version: options.toolVersion,
    machine: machineOf(options.machine),
    inputs: options.with && { ...(request.inputs as Document), ...statedInputs("--with", options.with) },
  });
}

export function overlaid(document: Document, fields: Document): Document {
  return { ...document, ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) };
}

export function machineOf(text: string | undefined): Document | undefined {
  return text === undefined ? undefined : documentOrName(text, "type");
}

function documentOrName(text: string, nameField: string): Document {
  if (!text.trimStart().startsWith("{")) return { [nameField]: text };
  try {
    return JSON.parse(text) as Document;
  } catch (error) {
    throw new Error(`${text} is not valid JSON: ${(error as Error).message}`);
  }
}

/** The objects of a JSON file: one, an array of them, or one per line. */
export async function readDocuments(path: string): Promise<{ line: number; document: Document }[]> {
  const documents = [];
  for await (const record of readJsonLines(path)) {
    if (!record.ok || !isObject(record.value)) {
      throw new Error(`${path}, line ${record.line}: ${record.ok ? "expected a JSON object" : record.reason}`);
    }
    documents.push({ line: record.line, document: record.value });
  }
  return documents;
}

export function numberOf(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new Error(`${flag} must be a number, not "${text}"`);
  return Number(text);
}

/** `0.01` or `1%`. */
export function ratioOf(flag: string, text: string | undefined): number | undefined {
  return text?.endsWith("%") ? numberOf(flag, text.slice(0, -1))! / 100 : numberOf(flag, text);
}

/** Seconds, or a duration with units or on a clock. `10:00` is refused, since it may be hours or minutes. */
export function secondsOf(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  const seconds = /^\d+:\d+$/.test(text) ? undefined : parseDuration(text, "point");
  if (seconds === undefined)
    throw new Error(`${flag} must be a duration such as 90s, 1h30m or 01:30:00, not "${text}"`);
  return seconds;
}

/** Schedulers count in powers of two. */
export function bytesOf(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const bytes = parseSize(text, "point", 1024);
  if (bytes === undefined) throw new Error(`${flag} must be a size such as 256G, not "${text}"`);
  return bytes;
}

/** The `--every` of a command that keeps running. It has a ceiling, since a timer of over 24 days fires at once. */
export function periodMsOf(text: string): number {
  const seconds = secondsOf("--every", text)!;
  if (seconds < MIN_PERIOD_SECONDS || seconds > MAX_PERIOD_SECONDS)
    throw new Error(`--every must be from ${MIN_PERIOD_SECONDS}s to a day`);
  return 1000 * seconds;
}
