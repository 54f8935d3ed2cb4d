import { randomUUID } from "node:crypto";
import { bodyFault, readConfig, type Service, startThread } from "@runcast/service-kit";
import { connectStore, trimRpcBacklog } from "@runcast/store";
import { collectorSchema } from "./config.ts";
import { EngineFeeds } from "./engines/feeds.ts";
import { EventLog } from "./event-log.ts";
import { Gate } from "./gate.ts";
import { withGroupCommit } from "./group-commit.ts";
import { createIntake, type DurableStore, eventsInBody } from "./intake.ts";
import { eventFeed } from "./kafka/feed.ts";

export { collectorSchema };

/** A collector that comes back under the same `identity` resumes its folds without waiting for its old lease to end. */
export async function startCollector(service: Service, identity: string = randomUUID()): Promise<void> {
  const config = readConfig(collectorSchema, service.env);
  const redis = await connectStore(service);
  const gate = new Gate(service, redis, config.idsPerWorkflow);
  // The fold takes most of the time, so it has a thread to itself.
  await startThread(service, "fold", new URL("./fold.worker.js", import.meta.url), identity);
  const engines = new EngineFeeds(service, redis, config);

  let store: DurableStore;
  if (config.kafkaBrokers) {
    const { startKafka } = await import("./kafka/start.ts");
    store = await startKafka(service, {
      config,
      redis,
      gate,
      feeds: [eventFeed(config.kafkaTopic), ...engines.kafkaFeeds()],
    });
  } else {
    store = withGroupCommit((await EventLog.open(service, redis, gate, config.eventLogBytes)).store);
  }

  const intake = createIntake(redis, gate, store);
  service.http.addHook("onError", async ({ routeOptions: route }, _reply, error) => {
    const reason = route.config.scope === "report" && bodyFault(error);
    if (reason) await gate.reject([{ source: `POST ${route.url}`, reason }]);
  });
  service.http.post("/v1/events", { config: { scope: "report" } }, (request) =>
    intake(eventsInBody(request.body, Date.now()), "POST /v1/events"),
  );
  engines.serve(service, intake);

  service.repeat("bounding the RPC backlog", () => trimRpcBacklog(redis), 5_000);
}
