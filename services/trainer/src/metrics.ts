import type { Service } from "@runcast/service-kit";
import type { TrainingVerdict } from "@runcast/store";
import { Counter, exponentialBuckets, Histogram } from "prom-client";

/** Gives the function that records a finished training. */
export function trainerMetrics(service: Service): (verdict: TrainingVerdict, seconds: number) => void {
  const registers = [service.metrics];
  const retrains = new Counter({
    name: "runcast_retrains_total",
    help: "Trainings completed, by what called for them",
    labelNames: ["reason"],
    registers,
  });
  const trainings = new Counter({
    name: "runcast_trainings_total",
    help: "Trainings ended, by outcome",
    labelNames: ["outcome"],
    registers,
  });
  const duration = new Histogram({
    name: "runcast_training_seconds",
    help: "Time to read a history and fit a model",
    buckets: exponentialBuckets(0.05, 3, 9),
    registers,
  });
  // A counter that first appears at 1 shows no increase to an alert.
  for (const reason of ["growth", "drift", "manual"]) retrains.inc({ reason }, 0);
  for (const outcome of ["published", "kept", "failed"]) trainings.inc({ outcome }, 0);

  return ({ reason, outcome }, seconds) => {
    if (outcome !== "failed") retrains.inc({ reason: reason === "backlog" ? "growth" : reason });
    trainings.inc({ outcome });
    duration.observe(seconds);
  };
}
