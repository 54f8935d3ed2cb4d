import { setImmediate } from "node:timers/promises";
import type { RunForecast } from "@runcast/contract";
import { groupBy } from "@runcast/model";
import { forecastsWithDeadlines, inTurns } from "@runcast/planning";
import { within } from "@runcast/service-kit";
import type { Replicas } from "@runcast/store";
import type { Gauge } from "prom-client";

/** Each takes some milliseconds of the thread that folds, at every scrape. */
const MAX_RUNS_JUDGED = 200;
/** A scrape that would wait longer gets the last forecasts that were completed. */
const WAIT_MS = 2_000;

type GaugeMaker = (name: string, help: string, labelNames?: string[]) => Gauge;

/** Gives the function that sets the gauges. No run has a label, since each new one would add a series for good. */
export function deadlineReporter(source: Replicas): (gauge: GaugeMaker) => Promise<void> {
  let runs: RunForecast[] = [];
  let refreshing: Promise<void> | undefined;
  const refresh = async () => {
    runs = await inTurns(forecastsWithDeadlines({ source, nowMs: Date.now() }, MAX_RUNS_JUDGED), {
      forecasts: (requests) =>
        requests.map((each) => source.of(each.workflow).forecast(each, source.models.cached, source.models.shared)),
      giveWay: () => setImmediate(),
    });
  };

  return async (gauge) => {
    refreshing ??= refresh().finally(() => (refreshing = undefined));
    await within(WAIT_MS, refreshing).catch(() => undefined);
    const judged = runs.flatMap(({ workflow, deadlineChance: chance }) =>
      chance === undefined ? [] : { workflow, chance },
    );
    gauge("runs_with_deadline", "Workflow runs under way that have a deadline").set(runs.length);
    gauge("runs_likely_late", "Of those, the runs that are more likely to miss it than to meet it").set(
      judged.filter(({ chance }) => chance < 0.5).length,
    );
    const least = gauge("deadline_chance", "The least chance of meeting it among a workflow's runs", ["workflow"]);
    for (const [workflow, own] of groupBy(judged, (run) => run.workflow)) {
      least.set({ workflow }, Math.min(...own.map(({ chance }) => chance)));
    }
  };
}
