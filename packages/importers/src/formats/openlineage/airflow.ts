import { LIMITS } from "@runcast/contract";
import { z } from "zod";
import { isoTimeMs, lenient, nameText, optionalText } from "../../values/lenient.ts";
import { parsePythonStrings } from "../../values/python-literals.ts";
import { EMPTY_OPERATOR } from "../airflow.ts";
import { nearestAncestors } from "../graph.ts";
import type { RunHalf } from "./half.ts";

/** A graph past this would not fit in an event. Its tasks are still learned. */
const MAX_GRAPH_CHARACTERS = 400_000;

const taskIds = lenient(z.union([z.array(nameText), z.string().transform(parsePythonStrings)]));
const dagRun = lenient(z.object({ dag_id: nameText, run_id: nameText }));
const timeoutSeconds = z.union([z.number(), z.string().transform(Number.parseFloat)]).pipe(z.number().positive());

export const airflowRunFacets = {
  airflow: lenient(
    z.object({
      dagRun,
      task: lenient(
        z.object({ queue: lenient(nameText), execution_timeout: lenient(timeoutSeconds), upstream_task_ids: taskIds }),
      ),
      taskInstance: lenient(
        z.object({
          queued_dttm: lenient(isoTimeMs),
          map_index: lenient(z.number().nonnegative()),
          rendered_map_index: lenient(nameText),
        }),
      ),
    }),
  ),
  airflowDagRun: lenient(z.object({ dagRun })),
  airflowState: lenient(
    z.object({
      tasksState: z.record(z.string(), z.unknown()),
      tasksDuration: lenient(z.record(z.string(), lenient(z.number()))),
    }),
  ),
};

export const airflowJobFacet = lenient(
  z.object({
    tasks: z.record(
      z.string(),
      z.object({ operator: optionalText, emits_ol_events: lenient(z.boolean()), downstream_task_ids: taskIds }),
    ),
  }),
);

/** A DAG's graph among the tasks that send events. An `EmptyOperator` sends none, and is passed through. */
export function dagGraph(dag: string, facet: z.output<typeof airflowJobFacet>): Pick<RunHalf, "graph" | "bridges"> {
  const tasks = Object.entries(facet?.tasks ?? {});
  if (tasks.length === 0 || tasks.length > LIMITS.graphTasks) return {};
  const silent = new Set<string>();
  for (const [id, { operator = "", emits_ol_events: emits = !EMPTY_OPERATOR.test(operator) }] of tasks) {
    if (!emits) silent.add(id);
  }
  const tasksAbove = nearestAncestors(
    tasks.map(([id, { downstream_task_ids: below = [] }]) => [id, below]),
    (id) => !silent.has(id),
  );

  const [graph, bridges]: [RunHalf["graph"], RunHalf["bridges"]] = [[], []];
  let characters = 0;
  for (const [id] of tasks) {
    const after = tasksAbove(id).map((other) => `${dag}.${other}`);
    if (silent.has(id)) bridges.push([`${dag}.${id}`, after]);
    else graph.push({ task: `${dag}.${id}`, after });
    characters += dag.length + id.length + JSON.stringify(after).length;
    if (characters > MAX_GRAPH_CHARACTERS) return {};
  }
  return { graph, bridges };
}

export function skippedTasks(dag: string, facet: z.output<typeof airflowRunFacets.airflowState>): RunHalf["skipped"] {
  const skipped = Object.entries(facet?.tasksState ?? {}).filter(([, state]) => state === "skipped");
  if (skipped.length === 0) return undefined;
  return skipped.slice(0, LIMITS.graphTasks).map(([id]) => {
    const seconds = facet?.tasksDuration?.[id];
    return typeof seconds === "number" ? [`${dag}.${id}`, seconds] : [`${dag}.${id}`];
  });
}
