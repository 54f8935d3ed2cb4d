import { execFile, execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { RuncastClient } from "@runcast/client";
import type { Endpoints } from "@runcast/contract";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { ROUTES } from "../../infra/api/routes.ts";
import { pythonTools } from "../../infra/local/python-tools.ts";
import { startLocalRedis } from "../../infra/local/redis.ts";
import { freePort } from "../../infra/local/server.ts";
import { apiOf, RUNCAST, RuncastProcess, startUp, temporaryFolder } from "../support/system.ts";

const run = promisify(execFile);
const event = (id: string) => ({ id, task: "align", durationSeconds: 5 });

async function withUp() {
  const system = await startUp();
  const endpoints: Endpoints = JSON.parse(readFileSync(join(system.dataDir, "endpoints.json"), "utf8"));
  return { ...endpoints, stop: () => system.stop() };
}

/** The collector and the predictor as processes, with the secrets and the settings that Compose gives them. */
async function asUnderCompose() {
  const folder = temporaryFolder();
  execFileSync("sh", ["infra/docker/generate-secrets.sh", folder]);
  const redis = await startLocalRedis();
  const { services } = parse(readFileSync("docker-compose.yml", "utf8"), { merge: true });
  const start = (name: string, collector = "") => {
    const settings = JSON.stringify(services[name].environment)
      .replaceAll("/secrets", folder)
      .replace(`http://collector:${services.collector.environment.RUNCAST_PORT}`, collector);
    const local = { RUNCAST_PORT: "0", RUNCAST_DATA_DIR: folder, RUNCAST_KAFKA_BROKERS: "" };
    const ownRedis = { RUNCAST_REDIS_URL: redis.url, RUNCAST_REDIS_URL_FILE: "" };
    return new RuncastProcess([name], { ...JSON.parse(settings), ...local, ...ownRedis }).start();
  };
  const collector = await start("collector");
  const predictor = await start("predictor", collector.http);
  const secret = (name: string) => readFileSync(join(folder, name), "utf8");
  return {
    http: predictor.http,
    redis: redis.url,
    token: secret("token"),
    askToken: secret("ask-token"),
    reportToken: secret("report-token"),
    async stop() {
      await Promise.all([collector.end(), predictor.end()]);
      await redis.remove();
      rmSync(folder, { recursive: true });
    },
  };
}

describe.each([
  ["up", withUp],
  ["the services apart, at one address", asUnderCompose],
])("%s", (_name, start) => {
  let system: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    system = await start();
  });
  afterAll(() => system.stop());

  const scopedEnvironment = () => ({
    PATH: process.env.PATH,
    RUNCAST_URL: system.http,
    RUNCAST_ASK_TOKEN: system.askToken,
    RUNCAST_REPORT_TOKEN: system.reportToken,
  });

  test("every documented route is served, and opens to the full token and to its own scope alone", async () => {
    const dashboard = [{ method: "get", path: "/", scope: undefined }];
    for (const { method, path, scope } of [...ROUTES.filter(({ open }) => !open), ...dashboard]) {
      const statusWith = async (token: string) => {
        const headers = { authorization: `Bearer ${token}` };
        const response = await fetch(system.http + path, { method, headers, body: method === "post" ? "{}" : null });
        await response.text();
        return [401, 403, 404].includes(response.status) ? response.status : "open";
      };
      const statuses = await Promise.all([system.token, system.askToken, system.reportToken, "wrong"].map(statusWith));
      expect(statuses, path).toEqual(["open", scope === "ask" ? "open" : 403, scope === "report" ? "open" : 403, 401]);
    }
  });

  test("the TypeScript client uses each scoped token for its own calls", async () => {
    const { http, askToken, reportToken } = system;
    const client = new RuncastClient({ http, askToken, reportToken, timeoutMs: 30_000 });
    expect(await client.publish(event("typescript"))).toMatchObject({ accepted: 1 });
    expect(await client.predict({ task: "align" })).toMatchObject({ samples: 1 });
    await expect(client.admin.forget({ task: "align" })).rejects.toMatchObject({ kind: "refused" });
    await expect(new RuncastClient({ http, token: askToken }).publish(event("refused"))).rejects.toThrow(
      "authorization: this token is only for asking; use the report token",
    );
  });

  test("so do the Python client and the commands", async () => {
    const program = `
import runcast
client = runcast.Client.discover(timeout_seconds=30)
print(client.publish({"id": "python", "task": "sort", "durationSeconds": 5})["accepted"])
print(client.predict({"task": "sort"})["samples"])
try:
    client.admin.forget({"task": "sort"})
except runcast.RefusedError as error:
    print(error)`;
    const env = { ...scopedEnvironment(), PYTHONPATH: "packages/python-client/src" };
    const python = await run(join(pythonTools(), "python"), ["-c", program], { env });
    expect(python.stdout).toBe("1\n1\nauthorization: this token is only for asking; use the full token\n");
    expect((await run(process.execPath, [RUNCAST, "predict", "sort"], { env })).stdout).toContain('"samples":1');
    await expect(run(process.execPath, [RUNCAST, "token", "report"], { env })).rejects.toThrow("use the full token");
    const printed = await run(process.execPath, [RUNCAST, "token", "ask"], {
      env: { ...env, RUNCAST_TOKEN: system.token },
    });
    expect(printed.stdout).toBe(`${system.askToken}\n`);
  });
});

test("a predictor whose collector is away says so, also to a client that is still sending", async () => {
  const redis = await startLocalRedis();
  onTestFinished(() => redis.remove());
  const token = "a-token-of-sixteen";
  const predictor = await new RuncastProcess(["predictor"], {
    RUNCAST_REDIS_URL: redis.url,
    RUNCAST_TOKEN: token,
    RUNCAST_PORT: "0",
    RUNCAST_COLLECTOR_URL: `http://127.0.0.1:${await freePort()}`,
  }).start();
  onTestFinished(() => void predictor.end());
  const sending = apiOf({ http: predictor.http, redis: redis.url, token }).send("x".repeat(8 * 2 ** 20));
  await expect(sending).rejects.toThrow(/503.*The collector is unavailable/);
});

test("a predictor that is told its own address as the collector's answers 404, and does not loop", async () => {
  const redis = await startLocalRedis();
  onTestFinished(() => redis.remove());
  const port = String(await freePort());
  const token = "a-token-of-sixteen";
  const env = { RUNCAST_REDIS_URL: redis.url, RUNCAST_TOKEN: token, RUNCAST_PORT: port };
  const predictor = await new RuncastProcess(["predictor"], {
    ...env,
    RUNCAST_COLLECTOR_URL: `http://127.0.0.1:${port}`,
  }).start();
  await expect(new RuncastClient({ http: predictor.http, token }).publish(event("a"))).rejects.toThrow("no such route");
  await predictor.end();
  await expect(new RuncastProcess(["predictor"], { ...env, RUNCAST_ASK_TOKEN: token }).start()).rejects.toThrow(
    "RUNCAST_ASK_TOKEN: must differ from the full token",
  );
});
