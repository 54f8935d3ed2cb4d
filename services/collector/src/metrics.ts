import { RESOURCES, sum } from "@runcast/model";
import { isOverdue } from "@runcast/planning";
import { type Service, within } from "@runcast/service-kit";
import { readStatus, type Status, type Store } from "@runcast/store";
import { Gauge, Registry } from "prom-client";
import { deadlineReporter } from "./deadline-metrics.ts";
import type { Folds } from "./folds.ts";

const STATUS_TIMEOUT_MS = 2_000;

/** Gauges about the whole system. Each collector reports on the shards that it folds, and one of them on the rest. */
export function reportSystemMetrics(service: Service, store: Store, fold: Folds, maxSeries: number): void {
  const reportDeadlines = deadlineReporter(fold.knowledge);
  service.metricSources.push(async () => {
    const { knowledge } = fold;
    const registry = new Registry();
    const gauge = (name: string, help: string, labelNames: string[] = []) =>
      new Gauge({ name: `runcast_${name}`, help, labelNames, registers: [registry] });

    const nowMs = Date.now();
    const tasks = knowledge.tasks(nowMs);
    const scored = tasks.filter(({ rollingRae }) => rollingRae !== undefined);
    const running = knowledge.running(nowMs);
    gauge("task_types", "Task types known").set(tasks.length);
    gauge("drifting_task_types", "Task types that drift, with a series of their own or not").set(
      tasks.filter(({ drifting }) => drifting).length,
    );
    gauge("task_types_without_series", "Task types beyond the cap on series").set(
      Math.max(0, scored.length - maxSeries),
    );
    gauge("running_tasks", "Tasks started and not yet ended").set(running.length);
    gauge("overdue_tasks", "Running tasks past their 95% quantile").set(
      running.filter((task) => isOverdue(task, nowMs)).length,
    );
    const limitRuns = gauge("limit_runs", "Runs checked against advised limits, past them, or killed at their own", [
      "resource",
      "outcome",
    ]);
    for (const resource of RESOURCES) {
      for (const outcome of ["checked", "exceeded", "killed"] as const) {
        const total = sum(tasks.map(({ limits }) => limits[resource][outcome]));
        limitRuns.set({ resource: resource === "seconds" ? "time" : "memory", outcome }, total);
      }
    }

    await reportDeadlines(gauge);
    const status = fold.reportsStatus && (await within(STATUS_TIMEOUT_MS, readStatus(store)).catch(() => undefined));
    for (const [name, help, value] of status ? statusGauges(status) : []) gauge(name, help).set(value);

    scored.sort((a, b) => Number(b.drifting) - Number(a.drifting) || b.samples - a.samples);
    const rollingRae = gauge("rolling_rae", "Rolling RAE, as a ratio", ["workflow", "task"]);
    for (const { workflow, task, rollingRae: value } of scored.slice(0, maxSeries)) {
      rollingRae.set({ workflow, task }, value!);
    }
    return registry.metrics();
  });
}

function statusGauges(status: Status): [name: string, help: string, value: number][] {
  const lastEventSeconds = status.lastEventAt ? Date.parse(status.lastEventAt) / 1000 : 0;
  return [
    ["last_event_timestamp_seconds", "When an event was last accepted; 0 before the first", lastEventSeconds],
    ["consumer_lag", "Kafka messages not yet stored", status.consumerLag],
    ["fold_lag", "Events stored and not yet learned", status.foldLag],
    [
      "training_backlog",
      "Task types whose training is due or under way",
      status.training.pending + status.training.active,
    ],
    ["set_aside_events", "Events that could not be learned", status.setAside],
    ["data_gaps", "Reported stretches of lost events", status.gaps.length],
    ["redis_memory_bytes", "Memory that Redis uses", status.redisMemoryBytes],
  ];
}
