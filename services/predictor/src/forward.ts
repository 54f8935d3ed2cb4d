import type { IncomingMessage, ServerResponse } from "node:http";
import { needing, type Service } from "@runcast/service-kit";
import { createProxyServer } from "httpxy";
import type { View } from "./view.ts";

/** Marks a request that a predictor has passed on, so that a wrong address cannot send it round in a circle. */
const FORWARDED_HEADER = "runcast-forwarded";

/** Passes the routes that the predictor lacks to a collector, so that one address serves them all. */
export function forwardToCollector(service: Service, collectorUrl: string, view: View): void {
  const proxy = createProxyServer({
    target: collectorUrl,
    changeOrigin: true,
    headers: { [FORWARDED_HEADER]: "1" },
    selfHandleResponse: true,
  });
  const answer = async (response: IncomingMessage, request: IncomingMessage, reply: ServerResponse) => {
    // Whoever is told that their events are stored sees them in their next prediction.
    if (request.method !== "GET") await view.refresh();
    response.pipe(reply.writeHead(response.statusCode!, response.headers));
  };
  proxy.on("proxyRes", (response, request, reply) => void answer(response, request, reply));

  // Bodies are piped unread, so that a large batch of events costs the predictor's thread next to nothing.
  service.http.addHook("onRequest", async (request, reply) => {
    if (!request.is404 || request.headers[FORWARDED_HEADER]) return;
    // The rest of the body is read and dropped, so that a client that is still sending gets to hear of a failure.
    await needing("The collector", proxy.web(request.raw, reply.raw)).finally(() => request.raw.resume());
    reply.hijack();
  });
}
