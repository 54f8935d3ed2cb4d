import { readConfig, runThread } from "@runcast/service-kit";
import { connectStore } from "@runcast/store";
import { collectorSchema } from "./config.ts";
import { Fold } from "./fold.ts";
import { reportSystemMetrics } from "./metrics.ts";

await runThread(async (service, owner) => {
  const redis = await connectStore(service);
  const fold = await Fold.start(service, redis, owner);
  reportSystemMetrics(service, redis, fold, readConfig(collectorSchema, service.env).maxMetricSeries);
});
