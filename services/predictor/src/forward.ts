import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { needing, type Service } from "@runcast/service-kit";
import type { View } from "./view.ts";

/** Marks a request that a predictor has passed on, so that a wrong address cannot send it round in a circle. */
const FORWARDED_HEADER = "runcast-forwarded";

/** Passes the routes that the predictor lacks to a collector, so that one address serves them all. */
export function forwardToCollector(service: Service, collectorUrl: string, view: View): void {
  const collector = new URL(collectorUrl);
  const send = collector.protocol === "https:" ? httpsRequest : httpRequest;

  // Bodies are piped unread, so that a large batch of events costs the predictor's thread next to nothing.
  service.http.addHook("onRequest", async (request, reply) => {
    if (!request.is404 || request.headers[FORWARDED_HEADER]) return;
    const { connection: _hopByHop, host: _host, ...headers } = request.headers;
    const forwarded = send(collector, {
      path: request.url,
      method: request.method,
      headers: { ...headers, [FORWARDED_HEADER]: "1" },
    });
    request.raw.on("error", () => forwarded.destroy()).pipe(forwarded);
    // A refusal comes before the body's end. The rest is read and dropped, so that the client gets to hear it.
    const dropRest = () => request.raw.unpipe().resume();
    forwarded.on("error", dropRest);
    const [response] = (await needing("The collector", once(forwarded, "response"))) as [IncomingMessage];
    response.on("end", () => {
      if (forwarded.writableEnded) return;
      dropRest();
      forwarded.destroy();
    });
    // Whoever is told that their events are stored sees them in their next prediction.
    if (request.method !== "GET") await view.refresh();
    const { connection: _connection, "keep-alive": _keepAlive, ...responseHeaders } = response.headers;
    return reply
      .code(response.statusCode ?? 502)
      .headers(responseHeaders)
      .send(response);
  });
}
