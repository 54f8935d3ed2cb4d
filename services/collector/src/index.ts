import { randomUUID } from "node:crypto";
import { refusal } from "@runcast/contract";
import { bodyFault, readConfig, type Service, startThread } from "@runcast/service-kit";
import { connectStore, trimRpcBacklog } from "@runcast/store";
import { collectorSchema } from "./config.ts";
import { EngineFeeds } from "./engines/feeds.ts";
import { isLineageNote } from "./engines/notes.ts";
import { EventLog } from "./event-log.ts";
import { parseEventText, type RecordReader } from "./events.ts";
import { Gate } from "./gate.ts";
import { withGroupCommit } from "./group-commit.ts";
import { type Backing, createIntake, eventsInBody } from "./intake.ts";

export { collectorSchema };

/** A collector that comes back under the same `identity` resumes its folds without waiting for its old lease to end. */
export async function startCollector(service: Service, identity: string = randomUUID()): Promise<void> {
  const config = readConfig(collectorSchema, service.env);
  const store = await connectStore(service);
  const gate = new Gate(service, store, config.idsPerWorkflow);
  // The fold takes most of the time, so it has a thread to itself.
  await startThread(service, "fold", new URL("./fold.worker.js", import.meta.url), identity);
  const engines = new EngineFeeds(service, store, config);

  const read: RecordReader = (text, nowMs) =>
    isLineageNote(text) ? engines.restore(text) : [parseEventText(text, nowMs)];

  let backing: Backing;
  if (config.kafkaBrokers) {
    const { startKafka } = await import("./kafka/start.ts");
    backing = await startKafka(service, {
      config,
      store,
      gate,
      feeds: [{ topic: config.kafkaTopic, copiesRejects: true, decode: read }, ...engines.kafkaFeeds()],
    });
  } else {
    const log = await EventLog.open(service, store, gate, { maxBytes: config.eventLogBytes, read });
    backing = { store: withGroupCommit(log.store) };
  }

  const intake = createIntake(store, gate, backing);
  service.http.addHook("onError", async ({ routeOptions: route }, _reply, error) => {
    const reason = route.config.scope === "report" && bodyFault(error);
    if (reason) await intake({ source: `POST ${route.url}`, events: [refusal(reason)] }).catch(() => {});
  });
  service.http.post("/v1/events", { config: { scope: "report" } }, (request) =>
    intake({ source: "POST /v1/events", ...eventsInBody(request.body, Date.now()) }),
  );
  engines.serve(service, intake);

  service.repeat("bounding the RPC backlog", () => trimRpcBacklog(store), 5_000);
}
