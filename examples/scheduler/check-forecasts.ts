import type { RuncastClient } from "@runcast/client";
import { groupBy, sum } from "@runcast/model";
import { requestFor, type Workload } from "./workload.ts";

/** Forecasts each hidden sample's tasks, run in turn on each machine type, and counts where the true total fell. */
export async function checkForecasts({ hiddenSamples }: Workload, client: RuncastClient) {
  const tally = { below: 0, within: 0, above: 0 };
  for (const runs of hiddenSamples.flatMap((sample) => [...groupBy(sample, (run) => run.machine.type).values()])) {
    const tasks = runs.map((run, at) => ({
      ...requestFor(run),
      id: `step-${at}`,
      parents: at > 0 ? [`step-${at - 1}`] : [],
    }));
    const { quantiles } = await client.forecast({ tasks });
    const actual = sum(runs.map((run) => run.durationSeconds));
    if (quantiles) tally[actual < quantiles.p05 ? "below" : actual > quantiles.p95 ? "above" : "within"] += 1;
  }
  return tally;
}
