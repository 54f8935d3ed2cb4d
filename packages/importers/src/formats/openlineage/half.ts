import type { TaskEventInput } from "@runcast/contract";

type Spec = Pick<
  TaskEventInput,
  "run" | "subject" | "parents" | "version" | "limits" | "machine" | "inputs" | "wholeRun"
>;

/** What is kept of a run's start or end. It is stored as JSON, so a new member has to be optional. */
export interface RunHalf {
  status: NonNullable<TaskEventInput["status"]>;
  timeMs: number;
  /** What a failure's message says of its cause. */
  endReason?: TaskEventInput["endReason"];
  submittedMs?: number;
  spec: Spec & { id: string; workflow: string; task: string };
  usage?: TaskEventInput["usage"];
  /** What it waits for within its workflow run: Airflow's tasks, or the tables of dbt's models. */
  upstream?: string[];
  /** The names by which others wait for it, if not by its task's. */
  provides?: string[];
  /** The run that it is a part of, where that run's event depends on its parts. */
  parentId?: string;
  /** Its end says how it went. Spark's does not: an application is always reported as complete. */
  isEndTrusted?: boolean;
  /** A dbt invocation, which does not say what it selected. */
  countsChildren?: boolean;
  /** Of one of an Airflow task's mapped instances. */
  mapIndex?: number;
  /** Whether the task skipped itself, where the `runcast` facet can say. */
  isSkipped?: boolean;
  /** At a DAG's start. */
  graph?: TaskEventInput["graph"];
  /** At a DAG's start: for each task that sends no events, the nearest tasks above it that do. */
  bridges?: [task: string, above: string[]][];
  /** At a DAG's end: the tasks that were skipped, and how long each ran first. */
  skipped?: [task: string, seconds?: number][];
}
