import { InvalidInput, type Service, within } from "@runcast/service-kit";
import { rpcBacklog } from "@runcast/store";
import { Counter, exponentialBuckets, Gauge, Histogram } from "prom-client";
import { Abandoned } from "./turns.ts";
import type { View } from "./view.ts";

const DROP_REASONS = ["expired", "unanswerable", "overloaded"] as const;
const BACKLOG_TIMEOUT_MS = 2_000;

export interface PredictorMetrics {
  timed<T>(transport: "rpc" | "http", method: string, work: () => Promise<T>): Promise<T>;
  dropped(reason: (typeof DROP_REASONS)[number]): void;
}

export function predictorMetrics(service: Service, view: View): PredictorMetrics {
  const registers = [service.metrics];
  const duration = new Histogram({
    name: "runcast_request_seconds",
    help: "Time to answer a call, from when a predictor took it",
    labelNames: ["transport", "method"],
    buckets: exponentialBuckets(0.00005, 2.5, 13),
    registers,
  });
  const errors = new Counter({
    name: "runcast_request_errors_total",
    help: "Calls answered with an error, by whose fault",
    labelNames: ["fault"],
    registers,
  });
  const drops = new Counter({
    name: "runcast_rpc_dropped_total",
    help: "RPC calls not worked on, by reason",
    labelNames: ["reason"],
    registers,
  });
  for (const fault of ["caller", "server"]) errors.inc({ fault }, 0);
  for (const reason of DROP_REASONS) drops.inc({ reason }, 0);

  const gauge = (name: string, help: string, read: () => number | Promise<number>) =>
    new Gauge({
      name,
      help,
      registers,
      async collect() {
        this.set(await read());
      },
    });
  gauge("runcast_model_cache_bytes", "Estimated memory of the cached models", () => view.modelCacheBytes);
  gauge("runcast_rpc_backlog", "RPC calls waiting in Redis, or 0 while Redis is away", () =>
    within(BACKLOG_TIMEOUT_MS, rpcBacklog(view.store)).catch(() => 0),
  );

  return {
    async timed(transport, method, work) {
      const startedAtMs = performance.now();
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Abandoned)) errors.inc({ fault: error instanceof InvalidInput ? "caller" : "server" });
        throw error;
      } finally {
        duration.observe({ transport, method }, (performance.now() - startedAtMs) / 1000);
      }
    },
    dropped: (reason) => drops.inc({ reason }),
  };
}
