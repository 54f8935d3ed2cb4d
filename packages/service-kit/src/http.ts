import { createHash, timingSafeEqual } from "node:crypto";
import { type FastifyError, type FastifyInstance, type FastifyRequest, fastify } from "fastify";
import { InvalidInput } from "./errors.ts";
import type { Log } from "./log.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** The route needs no token. */
    public?: boolean;
    /** Lets a request in without the token. */
    alsoAdmits?: (request: FastifyRequest) => boolean;
  }
}

export const MAX_BODY_BYTES = 32 * 1024 * 1024;
const DRAIN_MS = 8_000;

/** The body of an `application/x-ndjson` request. Lines stay unparsed, so that one bad line spoils no other. */
export class JsonLines {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A server on which every route needs the token unless it is marked public, and every error is `{error, field?}`. */
export function createHttpServer(token: string, log: Log): FastifyInstance {
  const server = fastify({ bodyLimit: MAX_BODY_BYTES, requestTimeout: 120_000 });
  const tokenDigest = digest(token);

  server.addHook("onRequest", (request, reply, next) => {
    if (request.routeOptions.config.public) return next();
    const hasToken = timingSafeEqual(digest(presentedToken(request.headers.authorization)), tokenDigest);
    if (!hasToken && !request.routeOptions.config.alsoAdmits?.(request)) {
      reply.code(401).header("www-authenticate", 'Basic realm="Runcast"');
      return void reply.send({ error: "authorization: send the token as a bearer token or as the basic password" });
    }
    // A browser repeats basic credentials by itself, also on a form that another site submits.
    const site = request.headers["sec-fetch-site"];
    if (request.method !== "GET" && (site === "cross-site" || site === "same-site")) {
      return void reply.code(403).send({ error: "requests from other sites are refused" });
    }
    next();
  });

  // Any other content type is read as JSON, since `curl -d` calls everything a form.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser("application/x-ndjson", { parseAs: "string" }, (_request, text, done) =>
    done(null, new JsonLines(text.toString())),
  );
  server.addContentTypeParser("*", { parseAs: "string" }, (_request, text, done) => {
    try {
      done(null, text.length === 0 ? undefined : JSON.parse(text.toString().trimStart()));
    } catch {
      done(new InvalidInput("body: is not valid JSON (event lines need Content-Type: application/x-ndjson)", "body"));
    }
  });

  server.setNotFoundHandler((_request, reply) => reply.code(404).send({ error: "no such route" }));
  server.setErrorHandler((error: FastifyError, request, reply) => {
    const status = error.statusCode ?? 500;
    if (status === 500)
      log.error({ err: error, stack: error.stack, route: request.routeOptions.url }, "request failed");
    if (status === 503) reply.header("retry-after", "1");
    // Hanging up on a client that is still sending would show it a broken pipe in place of this answer.
    if (status === 413) reply.removeHeader("connection");
    const message = status === 413 ? `body: is larger than ${MAX_BODY_BYTES} bytes` : error.message;
    const field = error instanceof InvalidInput ? error.field || undefined : undefined;
    return reply.code(status).send({ error: message, field });
  });
  return server;
}

/** Lets the requests under way finish. Their connections would then be kept alive, and hold up the stop. */
export async function closeHttpServer(server: FastifyInstance): Promise<void> {
  const closingIdle = setInterval(() => server.server.closeIdleConnections(), 50);
  const closingAll = setTimeout(() => server.server.closeAllConnections(), DRAIN_MS);
  await server.close();
  clearInterval(closingIdle);
  clearTimeout(closingAll);
}

function presentedToken(authorization = ""): string {
  const [scheme = "", credentials = ""] = authorization.split(/ +/);
  if (scheme.toLowerCase() === "bearer") return credentials;
  if (scheme.toLowerCase() !== "basic") return "";
  const userAndPassword = Buffer.from(credentials, "base64").toString();
  return userAndPassword.slice(userAndPassword.indexOf(":") + 1);
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
