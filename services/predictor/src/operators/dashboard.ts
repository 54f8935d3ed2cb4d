import { createHash } from "node:crypto";
import { resolve } from "node:path";
import {
  decisionsRequestSchema,
  nameSchema,
  parseRequest,
  parseWith,
  type Questions,
  taskTypeSchema,
} from "@runcast/contract";
import { issuePass, isValidPass, PASS_SECONDS } from "@runcast/dashboard";
import { needing, type Service, valueOrThrow } from "@runcast/service-kit";
import { parseCookie, stringifySetCookie } from "cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { listDecisions } from "../decisions/record.ts";
import { METHODS } from "../methods.ts";
import { turnTaker } from "../turns.ts";
import type { View } from "../view.ts";
import { doubtsAbout } from "./dashboard-doubts.ts";
import { loadPage } from "./dashboard-page.ts";
import { overviewOf, runningViewOf, taskViewOf } from "./dashboard-views.ts";

const HTML = "text/html; charset=utf-8";
const OVERVIEW_RUNS = 5;
const DAY_MS = 86_400_000;

const runningQuerySchema = z.object({
  workflow: nameSchema.optional(),
  task: nameSchema.optional(),
  page: z.coerce.number().int(),
});
/** The server's clock sets the period, since a browser's may be wrong. */
const savingsQuerySchema = z.looseObject({ days: z.coerce.number().positive().max(3_650).optional() });
const decisionsQuerySchema = decisionsRequestSchema.extend({ killed: z.stringbool().optional() });

/** The page and its data. A session opens these routes and no other, and none of them changes anything. */
export function serveDashboard({ http, token, config }: Service, view: View): void {
  const page = loadPage();
  // A token that was not configured is kept there.
  const tokenFolder = config.token === undefined ? resolve(config.dataDir) : undefined;
  // Cookies ignore ports, so two systems on one host need two names.
  const cookieName = `runcast-${createHash("sha256").update(`cookie ${token}`).digest("hex").slice(0, 8)}`;
  const hasSession = ({ headers }: FastifyRequest) =>
    isValidPass("session", token, parseCookie(headers.cookie ?? "")[cookieName]);
  const hasLink = ({ headers }: FastifyRequest) =>
    isValidPass("link", token, headers.authorization?.replace("Bearer ", ""));
  const startSession = ({ headers }: FastifyRequest, reply: FastifyReply) =>
    reply.header(
      "set-cookie",
      stringifySetCookie(cookieName, issuePass("session", token), {
        httpOnly: true,
        sameSite: "lax",
        secure: headers["x-forwarded-proto"] === "https",
        maxAge: PASS_SECONDS.session,
      }),
    );
  const ask = (method: keyof Questions, params: unknown, { socket }: FastifyRequest) =>
    METHODS.get(method)!(params, view, () => socket.destroyed, true);
  const turnsFor = ({ socket }: FastifyRequest) => turnTaker(() => socket.destroyed);

  void http.register(async (routes) => {
    routes.addHook("onSend", async (request, reply, payload) => {
      reply.headers(page.headers);
      // To a basic challenge, the browser would ask for a password with no word of why, and hold up the page.
      if (reply.statusCode === 401) reply.header("www-authenticate", 'Bearer realm="Runcast"');
      if (request.routeOptions.url !== "/") return payload;
      // Also with a refusal: the page holds no data, and explains how to sign in.
      reply.type(HTML);
      return page.html;
    });
    const options = { config: { alsoAdmits: hasSession } };

    routes.get("/", options, () => "");
    routes.get<{ Querystring: { pass?: unknown } }>("/open", { config: { public: true } }, (request, reply) => {
      if (isValidPass("link", token, request.query.pass)) startSession(request, reply);
      else if (!hasSession(request)) return reply.code(403).type(HTML).send(page.html);
      return reply.redirect("./", 303);
    });
    routes.post("/open", { config: { alsoAdmits: hasLink } }, (request, reply) =>
      startSession(request, reply).send({}),
    );

    routes.get("/dashboard/overview", options, async (request) => {
      const [overview, runs] = await Promise.all([
        overviewOf(
          view,
          turnTaker(() => request.socket.destroyed),
        ),
        ask("runs", { limit: OVERVIEW_RUNS }, request),
      ]);
      return { ...overview, runs, tokenFolder };
    });
    routes.get("/dashboard/task", options, ({ query }) =>
      taskViewOf(view, valueOrThrow(parseWith(taskTypeSchema, query))),
    );
    routes.get("/dashboard/running", options, ({ query }) => {
      const { page, ...type } = valueOrThrow(parseWith(runningQuerySchema, query));
      return runningViewOf(view, type, page);
    });
    routes.get("/dashboard/savings", options, (request) => {
      const { days, ...params } = valueOrThrow(parseWith(savingsQuerySchema, request.query));
      return ask("savings", { ...params, since: days && new Date(Date.now() - days * DAY_MS).toISOString() }, request);
    });
    routes.get("/dashboard/decisions", options, (request) => {
      const filters = valueOrThrow(parseWith(decisionsQuerySchema, request.query));
      return needing("Redis", listDecisions(view.store, filters, turnsFor(request)));
    });
    routes.post("/dashboard/doubts", options, (request) =>
      needing("Redis", doubtsAbout(view.store, valueOrThrow(parseRequest(request.body)), turnsFor(request))),
    );
    routes.get("/dashboard/runs", options, (request) => ask("runs", request.query, request));
    routes.get("/dashboard/run", options, (request) => ask("timeline", request.query, request));
    routes.get("/dashboard/queues", options, (request) => ask("queues", request.query, request));
    routes.post("/dashboard/predict", options, (request) => ask("predict", request.body, request));
  });
}
