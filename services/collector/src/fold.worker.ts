import { readConfig, runThread } from "@runcast/service-kit";
import { connectStore } from "@runcast/store";
import { collectorSchema } from "./config.ts";
import { Folds } from "./folds.ts";
import { reportSystemMetrics } from "./metrics.ts";

await runThread(async (service, owner) => {
  const store = await connectStore(service);
  const folds = await Folds.start(service, store, owner);
  reportSystemMetrics(service, store, folds, readConfig(collectorSchema, service.env).maxMetricSeries);
});
