import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import type { View } from "@runcast/predictor";
import { needing, type Service } from "@runcast/service-kit";

/** Makes the background thread's routes part of the one public port. */
export function forwardToBackground(service: Service, background: string, view: View): void {
  const { hostname, port } = new URL(background);

  // Bodies are piped unread, so that a large batch of events costs the predictor's thread next to nothing.
  service.http.addHook("onRequest", async (request, reply) => {
    if (!request.is404) return;
    const { connection: _hopByHop, ...headers } = request.headers;
    const forwarded = httpRequest({ hostname, port, path: request.url, method: request.method, headers });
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
