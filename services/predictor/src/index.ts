import { Readable } from "node:stream";
import { needing, readConfig, type Service } from "@runcast/service-kit";
import { connectStore, readStatus, type Store, setAsideLines } from "@runcast/store";
import { z } from "zod";
import { serveDecisions } from "./decisions/routes.ts";
import { forwardToCollector } from "./forward.ts";
import { METHODS } from "./methods.ts";
import { predictorMetrics } from "./metrics.ts";
import { serveDashboard } from "./operators/dashboard.ts";
import { serveOperations } from "./operators/operations.ts";
import { RpcServer } from "./rpc-server.ts";
import { View } from "./view.ts";

export { forwardToCollector, type View };

export const predictorSchema = z.object({
  collectorUrl: z
    .string()
    .regex(/^https?:\/\/[^\s/@]+\/?$/, "expected http://HOST:PORT")
    .optional(),
});

/** The predictor as a process of its own. */
export async function startLonePredictor(service: Service): Promise<void> {
  const { collectorUrl } = readConfig(predictorSchema, service.env);
  const view = await startPredictor(service, await connectStore(service));
  if (collectorUrl) forwardToCollector(service, collectorUrl, view);
}

export async function startPredictor(service: Service, store: Store): Promise<View> {
  const view = await View.open(service, store);
  const metrics = predictorMetrics(service, view);
  RpcServer.start(service, view, metrics);

  const { http } = service;
  for (const [name, method] of METHODS) {
    http.post(`/v1/${name}`, { config: { scope: "ask" } }, ({ body, socket, hasFullToken }) =>
      metrics.timed("http", name, () => method(body, view, () => socket.destroyed, hasFullToken)),
    );
  }
  http.get("/v1/tasks", async () => {
    await view.refresh();
    return { tasks: view.knowledge.tasks(Date.now()) };
  });
  http.get("/v1/status", async () => {
    const status = await needing("Redis", readStatus(store));
    // "Settled" promises that this predictor's next answer uses all there is.
    return { ...status, settled: status.settled && (await view.refresh()) };
  });
  http.get("/v1/set-aside", (_request, reply) =>
    reply.type("application/x-ndjson").send(Readable.from(setAsideLines(store), { objectMode: false })),
  );
  http.get("/v1/tokens", () => ({ askToken: service.tokens.askToken, reportToken: service.tokens.reportToken }));
  serveOperations(service, view);
  serveDecisions(service, view);
  serveDashboard(service, view);
  return view;
}
