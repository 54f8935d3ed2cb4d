import type { Scope, Tokens } from "@runcast/contract";
import { type FastifyError, type FastifyInstance, fastify } from "fastify";
import { InvalidInput } from "./errors.ts";
import type { Log } from "./log.ts";
import { tokenChecker } from "./tokens.ts";

declare module "fastify" {
  interface FastifyRequest {
    hasFullToken: boolean;
  }

  interface FastifyContextConfig {
    /** The route needs no token. */
    public?: boolean;
    /** The token of this scope opens the route too. */
    scope?: Scope;
    /** Lets a request in without the token. */
    alsoAdmits?: (request: FastifyRequest) => boolean;
  }
}

export const MAX_BODY_BYTES = 32 * 1024 * 1024;
const DRAIN_MS = 8_000;

const SCOPE_MEANINGS: Record<Scope, string> = { ask: "asking", report: "sending events" };

/** The body of an `application/x-ndjson` request. Lines stay unparsed, so that one bad line spoils no other. */
export class JsonLines {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A server on which every route needs the full token unless it says otherwise, and every error is `{error, field?}`. */
export function createHttpServer(tokens: Tokens, log: Log): FastifyInstance {
  const server = fastify({ bodyLimit: MAX_BODY_BYTES, requestTimeout: 120_000 });
  const allowedBy = tokenChecker(tokens);

  server.decorateRequest("hasFullToken", false);
  server.addHook("onRequest", (request, reply, next) => {
    const { public: isPublic, scope, alsoAdmits } = request.routeOptions.config;
    if (isPublic) return next();
    const allowed = allowedBy(presentedToken(request.headers.authorization));
    request.hasFullToken = allowed === "everything";
    if (allowed !== "everything" && !alsoAdmits?.(request)) {
      if (allowed.length === 0) {
        reply.code(401).header("www-authenticate", 'Basic realm="Runcast"');
        return void reply.send({ error: "authorization: send the token as a bearer token or as the basic password" });
      }
      // An unknown route may be passed on to the collector, which then checks the scope itself.
      if (!request.is404 && !(scope && allowed.includes(scope))) {
        const meaning = allowed.map((each) => SCOPE_MEANINGS[each]).join(" and ");
        const needed = scope ? `the ${scope} token` : "the full token";
        return void reply.code(403).send({ error: `authorization: this token is only for ${meaning}; use ${needed}` });
      }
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
    const field = error instanceof InvalidInput ? error.field || undefined : undefined;
    return reply.code(status).send({ error: reasonOf(error), field });
  });
  return server;
}

/** Why a request's body could not be read at all, if that is what went wrong. */
export function bodyFault(error: FastifyError): string | undefined {
  return error.statusCode === 413 || (error instanceof InvalidInput && error.field === "body")
    ? reasonOf(error)
    : undefined;
}

function reasonOf({ statusCode, message }: FastifyError): string {
  return statusCode === 413 ? `body: is larger than ${MAX_BODY_BYTES} bytes` : message;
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
