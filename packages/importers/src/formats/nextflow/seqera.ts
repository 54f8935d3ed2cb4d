import { isObject } from "../../text/json.ts";
import { jsonFields } from "../../values/fields.ts";
import type { JsonFormat } from "../format.ts";
import { TracedRun } from "./run.ts";
import { isStubRun, NEXTFLOW_MISSING, STUB_RUN } from "./task.ts";

type JsonObject = Record<string, unknown>;

/** A page of the API's tasks wraps each as `{"task": {...}}`. The `workflow-tasks.json` of `tw runs dump` does not. */
function tasksIn(record: JsonObject): JsonObject[] {
  const entries: unknown[] = Array.isArray(record.tasks) ? record.tasks : [record];
  return entries.filter(isObject).map((entry) => (isObject(entry.task) ? entry.task : entry));
}

/** The tasks that Seqera Platform exports, which are trace records under other names. */
export const seqera: JsonFormat = {
  name: "seqera",
  recognises: (record) => tasksIn(record).some((task) => "process" in task && ("taskId" in task || "hash" in task)),
  createReader: (context) => ({
    async *read(records, path) {
      const run = new TracedRun(path, context);
      for await (const record of records) {
        const { line } = record;
        if (!record.ok || !isObject(record.value)) {
          yield { path, line, skipped: record.ok ? "not a JSON object" : record.reason };
        } else if (isStubRun(record.value.workflow)) yield { path, line, skipped: STUB_RUN };
        else for (const task of tasksIn(record.value)) yield* run.add(line, traceRecord(task));
      }
      yield* run.finish();
    },
  }),
};

function traceRecord(task: JsonObject) {
  const entries = Object.entries(task).map(([name, value]) => [name.replace(/[A-Z]/g, "_$&").toLowerCase(), value]);
  return jsonFields({ exit: task.exitStatus, ...Object.fromEntries(entries) }, NEXTFLOW_MISSING);
}
