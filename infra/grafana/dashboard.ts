import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as StatBuilder } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as TimeSeriesBuilder } from "@grafana/grafana-foundation-sdk/timeseries";
import { UP } from "../prometheus/alerts.ts";

/** A variable, so that the dashboard can be imported beside any Prometheus. */
const DATA_SOURCE = { type: "prometheus", uid: "${datasource}" };
const WORST_TASK_TYPES = 15;

const rate = (counter: string, by: string) => `sum by (${by}) (rate(${counter}[$__rate_interval]))`;
const increase = (counter: string, by: string) => `sum by (${by}) (increase(${counter}[1h]))`;

function stat(title: string, expr: string, { unit = "short", warnsFrom = Infinity } = {}): StatBuilder {
  const warning = Number.isFinite(warnsFrom) ? [{ value: warnsFrom, color: "red" }] : [];
  return new StatBuilder()
    .title(title)
    .datasource(DATA_SOURCE)
    .span(4)
    .height(4)
    .unit(unit)
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .thresholds(
      new dashboard.ThresholdsConfigBuilder()
        .mode(dashboard.ThresholdsMode.Absolute)
        .steps([{ value: null, color: "text" }, ...warning]),
    )
    .withTarget(new DataqueryBuilder().refId("A").expr(expr).instant());
}

function chart(title: string, unit: string, exprByLegend: Record<string, string>): TimeSeriesBuilder {
  const targets = Object.entries(exprByLegend).map(([legend, expr], index) =>
    new DataqueryBuilder().refId("ABCD".charAt(index)).expr(expr).legendFormat(legend).range(),
  );
  return new TimeSeriesBuilder()
    .title(title)
    .datasource(DATA_SOURCE)
    .span(8)
    .height(8)
    .unit(unit)
    .min(0)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .targets(targets);
}

const quantile = (level: number, histogram: string, by: string) =>
  `histogram_quantile(${level}, ${rate(`${histogram}_bucket`, by)})`;
const limitRuns = (outcome: string) => `sum by (resource) (runcast_limit_runs{outcome="${outcome}"})`;

const rows = () => ({
  Now: [
    stat("Services down", `sum(1 - ${UP})`, { warnsFrom: 1 }),
    stat("Task types", "sum(runcast_task_types)"),
    stat("Drifting task types", "sum(runcast_drifting_task_types)", { warnsFrom: 1 }),
    stat("Running tasks", "sum(runcast_running_tasks)"),
    stat("Overdue tasks", "sum(runcast_overdue_tasks)"),
    stat("Since the last event", "time() - max(runcast_last_event_timestamp_seconds > 0)", { unit: "s" }),
  ],
  Accuracy: [
    chart(`Rolling RAE, the ${WORST_TASK_TYPES} highest`, "percentunit", {
      "{{workflow}} / {{task}}": `topk(${WORST_TASK_TYPES}, max by (workflow, task) (runcast_rolling_rae{workflow=~"$workflow"}))`,
    })
      .description(
        "100% is no better than guessing the mean. A task of steady duration stays near it, and is no drift.",
      )
      .span(24),
    chart("Drift", "short", {
      "drifting task types": "sum(runcast_drifting_task_types)",
      "task types with no RAE series": "sum(runcast_task_types_without_series)",
    }),
    chart("Running tasks", "short", { running: "sum(runcast_running_tasks)", overdue: "sum(runcast_overdue_tasks)" }),
    chart("Runs over the advised limit", "percentunit", {
      "{{resource}}": `${limitRuns("exceeded")} / (${limitRuns("checked")} > 0)`,
    }).description("Of all runs so far. The advice aims at 1%."),
  ],
  Deadlines: [
    chart("Runs under way with a deadline", "short", {
      all: "sum(runcast_runs_with_deadline)",
      "likely to miss it": "sum(runcast_runs_likely_late)",
    }).span(12),
    chart("Chance of meeting it", "percentunit", {
      "{{workflow}}": "min by (workflow) (runcast_deadline_chance)",
    })
      .description("Of each workflow's run that is most at risk.")
      .span(12),
  ],
  Events: [
    chart("Events", "ops", { "{{outcome}}": rate("runcast_events_total", "outcome") }),
    chart("Waiting events", "short", { "in Kafka": "max(runcast_consumer_lag)", "to learn": "max(runcast_fold_lag)" }),
    chart("Memory", "bytes", {
      Redis: "max(runcast_redis_memory_bytes)",
      "cached models": "max(runcast_model_cache_bytes)",
    }),
  ],
  Training: [
    chart("Retrains in the last hour", "short", { "{{reason}}": increase("runcast_retrains_total", "reason") }),
    chart("Outcomes in the last hour", "short", {
      "{{outcome}}": increase("runcast_trainings_total", "outcome"),
      "waiting now": "max(runcast_training_backlog)",
    }),
    chart("Training time", "s", { p95: quantile(0.95, "runcast_training_seconds", "le") }),
  ],
  Predictions: [
    chart("Calls", "reqps", {
      "{{method}} over {{transport}}": rate("runcast_request_seconds_count", "method, transport"),
    }),
    chart("Time to answer, p99", "s", { "{{method}}": quantile(0.99, "runcast_request_seconds", "le, method") }),
    chart("Failed calls", "reqps", {
      "{{fault}}'s fault": rate("runcast_request_errors_total", "fault"),
      "dropped: {{reason}}": rate("runcast_rpc_dropped_total", "reason"),
    }),
  ],
});

export function runcastDashboard(): dashboard.Dashboard {
  // The classic schema, which every Grafana imports; its successor needs a recent one.
  const builder = new dashboard.DashboardBuilder("Runcast")
    .uid("runcast")
    .tags(["runcast"])
    .time({ from: "now-6h", to: "now" })
    .refresh("30s")
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .withVariable(new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"))
    .withVariable(
      new dashboard.QueryVariableBuilder("workflow")
        .label("Workflow, for RAE")
        .datasource(DATA_SOURCE)
        .query("label_values(runcast_rolling_rae, workflow)")
        .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
        .multi(true)
        .includeAll(true)
        .allValue(".*")
        .current({ text: "All", value: "$__all" }),
    );
  let id = 0;
  for (const [title, panels] of Object.entries(rows())) {
    builder.withRow(new dashboard.RowBuilder(title).id(++id));
    for (const panel of panels) builder.withPanel(panel.id(++id));
  }
  return builder.build();
}
