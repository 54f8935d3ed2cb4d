import { parseWith } from "@runcast/contract";
import type { z } from "zod";
import type { JsonRecord } from "../text/json.ts";
import { ValueError } from "../values/errors.ts";
import type { Reader } from "./format.ts";
import { attempt, attemptRecord } from "./rows.ts";

/** Reads JSON documents that each hold a workflow run. A task that cannot be read costs none of the others. */
export function documentReader(tasksOf: (document: unknown) => (() => unknown)[]): Reader<AsyncIterable<JsonRecord>> {
  return {
    async *read(records, path) {
      for await (const record of records) {
        let tasks: (() => unknown)[] = [];
        const outcome = attemptRecord(path, record, (document) => void (tasks = tasksOf(document)));
        if (outcome.skipped) yield outcome;
        for (const toEvent of tasks) yield attempt(path, record.line, toEvent);
      }
    },
  };
}

/** Parsing keeps only the schema's fields, and so drops scripts and environments. */
export function parseDocument<T>(schema: z.ZodType<T>, document: unknown): T {
  const parsed = parseWith(schema, document);
  if (!parsed.ok) throw new ValueError(parsed.reason);
  return parsed.value;
}
