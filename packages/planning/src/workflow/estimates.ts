import { type TaskKey, taskKey, taskTypeOf, type WorkflowForecast } from "@runcast/contract";
import { type Distribution, type Forecast, Z_95 } from "@runcast/model";
import { inSlices, type Oracle } from "../oracle.ts";
import { Durations } from "./durations.ts";
import { type Graph, strandsOf } from "./graph.ts";

const MAX_WARNINGS = 50;
const FEW_RUNS = 5;

export interface Estimates {
  durations: Durations;
  unknown: NonNullable<WorkflowForecast["unknown"]>;
  /** One per task type and kind of doubt. */
  warnings: string[];
}

/** Asks for every step's time left. A task of which nothing is known takes none, and is counted in `unknown`. */
export async function estimateSteps(
  graph: Graph,
  oracle: Oracle,
  { learnsCorrelation }: { learnsCorrelation: boolean },
): Promise<Estimates> {
  const durations = new Durations(strandsOf(graph));
  const unknown = new Map<TaskKey, number>();
  const warnings = new Set<string>();
  await inSlices(graph.steps, oracle, async (slice, start) => {
    const forecasts = await oracle.forecasts(slice.map(({ task, elapsedSeconds }) => ({ ...task, elapsedSeconds })));
    for (const [at, { task, elapsedSeconds = 0 }] of slice.entries()) {
      const forecast = forecasts[at]!;
      const key = taskKey(task);
      const total = exactly(task.seconds) ?? forecast.seconds ?? exactly(task.fallbackSeconds);
      const left = { quantile: (level: number) => Math.max(0, (total?.quantile(level) ?? 0) - elapsedSeconds) };
      const run = learnsCorrelation && task.seconds === undefined ? forecast.runDeviation() : 0;
      durations.set(start + at, key, left, { run, task: total && run > 0 ? deviationOf(total) : 0 });
      if (!total) unknown.set(key, (unknown.get(key) ?? 0) + 1);
      else if (task.seconds === undefined && warnings.size < MAX_WARNINGS) {
        for (const code of doubtsAbout(forecast)) warnings.add(`${code}: ${task.task}`);
      }
    }
    return [];
  });
  return {
    durations,
    unknown: Array.from(unknown, ([key, tasks]) => ({ ...taskTypeOf(key), tasks })),
    warnings: [...warnings],
  };
}

function deviationOf(seconds: Distribution): number {
  return (Math.log1p(seconds.quantile(0.95)) - Math.log1p(seconds.quantile(0.05))) / (2 * Z_95);
}

function exactly(seconds: number | undefined): Distribution | undefined {
  return seconds === undefined ? undefined : { quantile: () => seconds };
}

function doubtsAbout({ prediction: { basis, samples, warnings = [] } }: Forecast): string[] {
  if (basis === "none") return ["fallback-used"];
  const codes = warnings.map((warning) => warning.split(":", 1)[0]!);
  return basis === "similar" ? ["borrowed", ...codes] : samples < FEW_RUNS ? ["few-runs", ...codes] : codes;
}
