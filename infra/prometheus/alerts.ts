export interface Alert {
  name: string;
  severity: "critical" | "warning";
  summary: string;
  /** It fires once a value of this query has been over `above` for `forDuration`. */
  query: string;
  above: number;
  forDuration: string;
}

export const UP = 'up{job=~"runcast.*"}';

/** A failed scrape or a change of collector leaves a hole, which must not end an alert and then page again. */
const latest = (gauge: string) => `max(last_over_time(${gauge}[3m]))`;

/** Each collector counts only the workflows that it folds. After a takeover, two count the same ones for a while. */
const total = (gauge: string) => `sum(last_over_time(${gauge}[3m]))`;

const lastEvent = (offset = "") => `max(runcast_last_event_timestamp_seconds${offset} > 0)`;
/** A jump of the timestamp is a silence that has ended. Eight days reach back to the last weekend's. */
const LONGEST_SILENCE = `(max_over_time((${lastEvent()} - ${lastEvent(" offset 15m")})[8d:15m]) or vector(0))`;

const OVERDUE = total("runcast_overdue_tasks");

/** Both Prometheus's rules and Grafana's are made from these. None has a label per task type, so each pages once. */
export const ALERTS: Alert[] = [
  {
    name: "RuncastDrift",
    severity: "warning",
    summary: "The rolling RAE of some task types has drifted, and retraining has not yet brought it back.",
    // Not runcast_rolling_rae: that is near 1 for any task of steady duration, and has a capped number of series.
    query: total("runcast_drifting_task_types"),
    above: 0,
    forDuration: "10m",
  },
  {
    name: "RuncastConsumerLag",
    severity: "warning",
    summary: "More than 1,000 events are waiting to be learned.",
    query: `${latest("runcast_consumer_lag")} + ${latest("runcast_fold_lag")}`,
    above: 1_000,
    forDuration: "10m",
  },
  {
    name: "RuncastFeedSilent",
    severity: "warning",
    summary: "No event has come for over an hour, and for much longer than is usual.",
    query: `(time() - (${latest("runcast_last_event_timestamp_seconds")} > 0)) / clamp_min(1.5 * ${LONGEST_SILENCE}, 3600)`,
    above: 1,
    forDuration: "5m",
  },
  {
    name: "RuncastEventsRejected",
    severity: "warning",
    summary: "Events are being rejected.",
    query: 'sum(increase(runcast_events_total{outcome="rejected"}[30m]))',
    above: 0,
    forDuration: "5m",
  },
  {
    name: "RuncastEventsSetAside",
    severity: "warning",
    summary: "Some events could not be learned, and were set aside.",
    query: `${latest("runcast_set_aside_events")} - min(min_over_time(runcast_set_aside_events[1h]))`,
    above: 0,
    forDuration: "5m",
  },
  {
    name: "RuncastTrainingFailed",
    severity: "warning",
    summary: "A training failed. The model before it still serves.",
    query: 'sum(increase(runcast_trainings_total{outcome="failed"}[1h]))',
    above: 0,
    forDuration: "5m",
  },
  {
    name: "RuncastOverruns",
    severity: "warning",
    summary: "Three or more tasks, and over a fifth of those running, are past their 95% quantile.",
    // One healthy run in twenty passes that quantile, so a bare count would page for ever on a large cluster.
    query: `${OVERDUE} > 0.2 * ${total("runcast_running_tasks")}`,
    above: 2,
    forDuration: "15m",
  },
  {
    name: "RuncastDeadlineAtRisk",
    severity: "warning",
    summary: "A workflow run will probably miss its deadline, or has missed it and is still under way.",
    query: total("runcast_runs_likely_late"),
    above: 0,
    forDuration: "5m",
  },
  {
    name: "RuncastServiceDown",
    severity: "critical",
    summary: "A Runcast service does not answer, or none is being scraped.",
    query: `count by (job, instance) (${UP} == 0) or count(absent(${UP}))`,
    above: 0,
    forDuration: "2m",
  },
  {
    name: "RuncastNotLearning",
    severity: "critical",
    summary: "The services are up, but no collector can work with Redis.",
    query: `absent(runcast_fold_lag) and on () (min(${UP}) == 1)`,
    above: 0,
    forDuration: "5m",
  },
  {
    name: "RuncastEventsLost",
    severity: "critical",
    summary: "Redis lost events that their source no longer has.",
    // A loss is found as the collector starts, so the value before it may be long ago.
    query: `${latest("runcast_data_gaps")} - min(min_over_time(runcast_data_gaps[1d]))`,
    above: 0,
    forDuration: "0s",
  },
];

export function annotationsOf({ name, summary }: Alert): Record<string, string> {
  return { summary, runbook: `docs/runbook.md#${name.toLowerCase()}` };
}

export function prometheusRules(): object {
  const rules = ALERTS.map((alert) => ({
    alert: alert.name,
    expr: `(${alert.query}) > ${alert.above}`,
    for: alert.forDuration,
    labels: { severity: alert.severity },
    annotations: annotationsOf(alert),
  }));
  return { groups: [{ name: "runcast", rules }] };
}
