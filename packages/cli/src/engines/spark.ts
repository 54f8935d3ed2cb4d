import { randomUUID } from "node:crypto";
import { connect } from "../connection.ts";
import { execute, exitLike, type Outcome } from "../run/execute.ts";

const DEADLINE_MS = 3_000;

/**
 * Spark's listener reports every application as complete, since only the launcher sees the exit status. The tag tells
 * the collector to pass over the listener's end and wait for ours.
 */
export async function sparkSubmit(args: string[]): Promise<never> {
  const runId = randomUUID();
  const settings = [`applicationRunId=${runId}`, "run.tags=runcast_end:launcher"];
  const outcome = await execute([
    "spark-submit",
    ...settings.flatMap((setting) => ["--conf", `spark.openlineage.${setting}`]),
    ...args,
  ]);
  try {
    await connect({}).post("/api/v1/lineage", endOf(runId, outcome), { timeoutMs: DEADLINE_MS, scope: "report" });
  } catch (error) {
    console.error(`runcast: the application's end was not delivered: ${(error as Error).message}`);
  }
  exitLike(outcome);
}

/** The job's real name comes with the listener's start. */
function endOf(runId: string, { exitCode, received }: Outcome) {
  return {
    eventType: exitCode === 0 ? "COMPLETE" : received.size > 0 ? "ABORT" : "FAIL",
    eventTime: new Date().toISOString(),
    run: { runId },
    job: {
      namespace: "spark",
      name: "application",
      facets: { jobType: { integration: "SPARK", jobType: "APPLICATION" } },
    },
  };
}
