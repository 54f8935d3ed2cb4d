import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { parseWith, taskTypeSchema } from "@runcast/contract";
import { issuePass, isValidPass, PASS_SECONDS } from "@runcast/dashboard";
import { type Service, valueOrThrow } from "@runcast/service-kit";
import { parseCookie, stringifySetCookie } from "cookie";
import type { FastifyRequest } from "fastify";
import { METHODS } from "../methods.ts";
import type { View } from "../view.ts";
import { overviewOf, taskViewOf } from "./dashboard-views.ts";

const FILES = [
  ["/", "index.html", "text/html"],
  ["/dashboard/main.js", "main.js", "text/javascript"],
  ["/dashboard/main.css", "main.css", "text/css"],
  ["/dashboard/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

const EXPIRED = `This link has expired, or belongs to another Runcast.

"runcast dashboard" prints a new one. Or leave "open" and the rest off the address, and give the token as the password.
`;

/** The pages and their data. A session opens these routes and no other, and none of them changes anything. */
export function serveDashboard({ http, token }: Service, view: View): void {
  // Cookies ignore ports, so two systems on one host need two names.
  const cookieName = `runcast-${createHash("sha256").update(`cookie ${token}`).digest("hex").slice(0, 8)}`;
  const hasSession = ({ headers }: FastifyRequest) =>
    isValidPass("session", token, parseCookie(headers.cookie ?? "")[cookieName]);

  void http.register(async (routes) => {
    routes.addHook("onSend", async (_request, reply) => void reply.headers(HEADERS));
    const options = { config: { alsoAdmits: hasSession } };

    routes.get<{ Querystring: { pass?: unknown } }>("/open", { config: { public: true } }, (request, reply) => {
      if (isValidPass("link", token, request.query.pass)) {
        const cookie = stringifySetCookie(cookieName, issuePass("session", token), {
          httpOnly: true,
          sameSite: "lax",
          secure: request.headers["x-forwarded-proto"] === "https",
          maxAge: PASS_SECONDS.session,
        });
        reply.header("set-cookie", cookie);
      } else if (!hasSession(request)) {
        return reply.code(403).type("text/plain; charset=utf-8").send(EXPIRED);
      }
      return reply.redirect("./", 303);
    });

    for (const [path, file, type] of FILES) {
      routes.get(path, options, async (_request, reply) =>
        reply.type(`${type}; charset=utf-8`).send(await readFile(new URL(`dashboard/${file}`, import.meta.url))),
      );
    }
    routes.get("/dashboard/overview", options, () => overviewOf(view));
    routes.get("/dashboard/task", options, ({ query }) =>
      taskViewOf(view, valueOrThrow(parseWith(taskTypeSchema, query))),
    );
    routes.post("/dashboard/predict", options, ({ body, socket }) =>
      METHODS.get("predict")!(body, view, () => socket.destroyed),
    );
  });
}
