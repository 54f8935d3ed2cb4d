import { LIMITS, type TaskEventInput } from "@runcast/contract";
import { z } from "zod";
import { isObject } from "../text/json.ts";
import { ValueError } from "../values/errors.ts";
import { isoTimeMs, lenient, nameText, optionalAmount, optionalText } from "../values/lenient.ts";
import { timeline } from "../values/timeline.ts";
import { documentReader, parseDocument } from "./documents.ts";
import type { JsonFormat } from "./format.ts";
import { reasonOf } from "./kills.ts";

const resultSchema = z.object({
  unique_id: optionalText,
  status: optionalText,
  execution_time: optionalAmount,
  message: optionalText,
  relation_name: optionalText,
  timing: lenient(z.array(z.object({ started_at: lenient(isoTimeMs) }))),
});

const argumentsSchema = z.object({
  which: optionalText,
  full_refresh: lenient(z.boolean()),
  empty: lenient(z.boolean()),
  sample: z.unknown().optional(),
  event_time_start: z.unknown().optional(),
});

const resultsSchema = z.object({
  metadata: z.object({ invocation_id: nameText }),
  args: lenient(argumentsSchema),
  results: z.array(resultSchema),
});

const STATUSES = new Map<string | undefined, TaskEventInput["status"]>([
  ["success", "succeeded"],
  ["pass", "succeeded"],
  ["warn", "succeeded"],
  ["fail", "failed"],
  ["error", "failed"],
  ["runtime error", "failed"],
  ["partial success", "failed"],
]);

/** These write results too, with the time that it took to compile, list or clone each model. */
const RUNS_NOTHING = ["compile", "generate", "docs", "show", "parse", "list", "ls", "clone", "compare"];

/** `target/run_results.json`, which dbt writes at the end of each command. */
export const dbtResults: JsonFormat = {
  name: "dbt",
  recognises: ({ metadata, results }) =>
    isObject(metadata) && "dbt_schema_version" in metadata && Array.isArray(results),
  createReader: () => documentReader(readResults),
};

function readResults(document: unknown): (() => TaskEventInput)[] {
  const { metadata, args, results } = parseDocument(resultsSchema, document);
  if (RUNS_NOTHING.includes(args?.which ?? "")) throw new ValueError("the results of a command that runs no model");
  return results.map(({ unique_id: node, status: word, execution_time: durationSeconds, ...result }) => () => {
    const status = STATUSES.get(word);
    if (!node) throw new ValueError("unique_id is missing");
    if (!status) throw new ValueError("a node that did not run", word);
    const names = result.relation_name
      ?.slice(0, LIMITS.nameCharacters)
      .replace(/["`[\]]/g, "")
      .split(".");
    return {
      id: `${metadata.invocation_id}/${node}`,
      task: dbtTaskName(node, names?.slice(0, -1) ?? []),
      run: metadata.invocation_id,
      status,
      endReason: status === "failed" ? reasonOf({ message: result.message }) : undefined,
      inputs: { mode: modeOf(args) },
      ...timeline({ startedMs: result.timing?.[0]?.started_at, durationSeconds }),
    };
  });
}

/** Each of these reads another amount of data than a normal run does. */
function modeOf(args: z.output<typeof argumentsSchema> = {}): string {
  if (args.empty) return "empty";
  if (args.sample) return "sample";
  return args.event_time_start ? "backfill" : dbtMode(args.full_refresh);
}

/** A node's name in `dbt-ol`'s events, so that every source gives a model one history. `place` is database and schema. */
export function dbtTaskName(uniqueId: string, place: string[]): string {
  const [, kind, name] = /^(model|snapshot)\.(.+)$/s.exec(uniqueId) ?? [];
  if (!name || place.length === 0) return uniqueId;
  return [...place, name, ...(kind === "snapshot" ? [kind] : [])].join(".");
}

/** A full refresh rebuilds what a normal run only adds to. */
export function dbtMode(isFullRefresh?: boolean): string {
  return isFullRefresh ? "full-refresh" : "normal";
}
