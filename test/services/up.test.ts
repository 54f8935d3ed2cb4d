import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Prediction } from "@runcast/contract";
import type { TaskStatus } from "@runcast/model";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runsOf, secondsFor } from "../support/runs.ts";
import { eventually, type System, startUp, withRedis } from "../support/system.ts";

let system: System;
beforeAll(async () => {
  system = await startUp();
});
afterAll(() => system.stop());

const tasks = async () => (await system.get<{ tasks: TaskStatus[] }>("/v1/tasks")).tasks;
const post = (path: string, body: string, type = "application/json") =>
  system.request(path, { method: "POST", body, headers: { "content-type": type } });
const ALIGN = { task: "align", inputs: { bytes: 5e7 } };

test("starts without a warning from Node", () => {
  expect(system.process.output).not.toContain("Warning");
});

describe("the live loop", () => {
  test("answers with nothing, then from history, then from a model", async () => {
    expect(await system.post("/v1/predict", ALIGN)).toMatchObject({ basis: "none", seconds: null });
    await system.send(runsOf("align", 0, 1)[0]);
    expect(await system.post("/v1/predict", ALIGN)).toMatchObject({ basis: "history", samples: 1 });

    expect(await system.send(runsOf("align", 0, 80))).toEqual({ accepted: 79, duplicates: 1, rejected: [] });
    expect(await tasks()).toMatchObject([{ workflow: "default", task: "align", samples: 80 }]);
    await system.settle();
    const prediction = await system.rpc<Prediction>("predict", ALIGN);
    expect(prediction.basis).toBe("model");
    expect(prediction.seconds! / secondsFor(5e7)).toBeCloseTo(1, 1);
    expect(await system.post("/v1/predict", [ALIGN, { task: "other" }])).toMatchObject([prediction, { basis: "none" }]);
  });

  test("one /metrics covers the three services", async () => {
    const metrics = await system.metrics();
    expect(metrics['runcast_events_total{outcome="accepted"}']).toBe(80);
    expect(metrics['runcast_retrains_total{reason="growth"}']).toBeGreaterThan(0);
    expect(metrics['runcast_rolling_rae{workflow="default",task="align"}']).toBeGreaterThan(0);
    expect(metrics['runcast_request_seconds_count{transport="rpc",method="predict"}']).toBe(1);
  });
});

describe("events", () => {
  test("a bad line spoils no other, and its reason names the field", async () => {
    const lines = [
      '\uFEFF{"id":"a","task":"lines","durationSeconds":0}',
      "",
      "{not json",
      '{"id":"b","task":"lines","durationSeconds":-1}',
      '{"id":"c","task":"lines","durationSeconds":1,"finishedAt":"2999-01-01T00:00:00Z"}',
      '{"id":"a","task":"lines","durationSeconds":5}',
    ];
    const receipt = await (await post("/v1/events", lines.join("\r\n"), "application/x-ndjson")).json();
    expect(receipt).toEqual({
      accepted: 1,
      duplicates: 1,
      rejected: [
        { index: 1, reason: "the event is not valid JSON" },
        { index: 2, reason: expect.stringMatching(/^durationSeconds/) },
        { index: 3, reason: expect.stringMatching(/^finishedAt: .*future/) },
      ],
    });
    expect((await system.status()).recentRejects).toHaveLength(3);
  });

  test("a start does not use up its id, and is a duplicate when repeated or late", async () => {
    const start = { id: "s", task: "starts", status: "running" };
    expect(await system.send([start, start])).toMatchObject({ accepted: 1, duplicates: 1 });
    expect((await system.metrics()).runcast_running_tasks).toBe(1);
    expect(await system.send({ id: "s", task: "starts", durationSeconds: 1 })).toMatchObject({ accepted: 1 });
    expect(await system.send(start)).toMatchObject({ accepted: 0, duplicates: 1 });
    expect((await system.metrics()).runcast_running_tasks).toBe(0);
  });

  test("ids belong to their workflow, and names stay text", async () => {
    const names = ["__proto__", "constructor", 'a"b\n{c}:*', "\ud800", "\ud801", "日本語"];
    const events = names.map((name) => ({ id: "same", workflow: name, task: name, durationSeconds: 3 }));
    expect(await system.send(events)).toMatchObject({ accepted: names.length });
    const predictions = await system.rpc<Prediction[]>("predict", events);
    expect(predictions.map(({ samples }) => samples)).toEqual(names.map(() => 1));
  });
});

describe("bad requests", () => {
  test("everything but the health checks needs the token", async () => {
    const statusOf = async (path: string, authorization = "", method = "GET") =>
      (await fetch(system.http + path, { method, headers: { authorization } })).status;
    for (const path of ["/healthz", "/readyz"]) expect(await statusOf(path)).toBe(200);
    for (const path of ["/metrics", "/v1/tasks", "/v1/status"]) expect(await statusOf(path, "Bearer no")).toBe(401);
    for (const path of ["/v1/events", "/v1/predict"]) expect(await statusOf(path, "", "POST")).toBe(401);
    expect(await statusOf("/v1/tasks", `Basic ${btoa(`anyone:${system.token}`)}`)).toBe(200);
    expect(await statusOf("/nowhere", `Bearer ${system.token}`)).toBe(404);
    const crossSite = { method: "POST", body: "[]", headers: { "sec-fetch-site": "cross-site" } };
    expect((await system.request("/v1/events", crossSite)).status).toBe(403);
  });

  test("an error names the field", async () => {
    const response = await post("/v1/predict", JSON.stringify([ALIGN, { task: "align", machine: { vcpus: "4" } }]));
    expect([response.status, await response.json()]).toMatchObject([400, { field: "[1].machine.vcpus" }]);
    expect((await post("/v1/events", "{")).status).toBe(400);
    const errorOf = async (envelope: object) => (await system.call(envelope)).error;
    expect(await errorOf({ method: "predict", params: {} })).toMatchObject({ code: -32602, data: { field: "task" } });
    expect(await errorOf({ method: "constructor" })).toMatchObject({ code: -32601 });
    expect(await errorOf({ method: "predict", deadline: "soon" })).toMatchObject({ data: { field: "deadline" } });
  });

  test("the predictor writes only to reply lists, which expire, and skips calls past their deadline", async () => {
    await withRedis(system.redis, async (redis) => {
      await redis.set("runcast:reply:text", "not a list");
      const call = (replyTo: string, more = {}) =>
        JSON.stringify({ jsonrpc: "2.0", id: 7, method: "predict", params: ALIGN, replyTo, ...more });
      const calls = [
        "null",
        call("elsewhere"),
        call("runcast:reply:text"),
        call("runcast:reply:late", { deadline: 1 }),
      ];
      await redis.lpush("runcast:rpc", ...calls, call("runcast:reply:torn").slice(0, -1), call("runcast:reply:good"));
      await eventually(
        "the replies",
        async () => (await redis.exists("runcast:reply:good", "runcast:reply:torn")) === 2,
      );
      expect(await redis.ttl("runcast:reply:good")).toBeGreaterThan(0);
      expect(await redis.rpop("runcast:reply:torn")).toContain("-32700");
      expect(await redis.exists("elsewhere", "runcast:reply:late")).toBe(0);
    });
  });
});

describe("the process", () => {
  test("keeps its secrets out of its log and the process list, and its Redis safe", async () => {
    const visible = system.process.output + execFileSync("ps", ["-axww", "-o", "args"], { encoding: "utf8" });
    expect(visible).not.toContain(system.token);
    expect(visible).not.toContain(new URL(system.redis).password);
    expect(statSync(join(system.dataDir, "endpoints.json")).mode & 0o777).toBe(0o600);
    const config = await withRedis(system.redis, (redis) => redis.config("GET", "appendonly", "bind"));
    expect(config).toEqual(expect.arrayContaining(["yes", "127.0.0.1"]));
  });

  test("refuses a folder that is in use, and a bad setting", async () => {
    await expect(startUp({ dataDir: system.dataDir })).rejects.toThrow(/another runcast up/);
    await expect(startUp({ env: { RUNCAST_DRIFT_WINDOW: "2" } })).rejects.toThrow(/RUNCAST_DRIFT_WINDOW/);
    await expect(startUp({ env: { RUNCAST_REDIS_SERVER: "no-such-program" } })).rejects.toThrow(/is not installed/);
  });

  test("starts its Redis again when that is killed", async () => {
    const pidOfRedis = () => Number(readFileSync(join(system.dataDir, "redis/redis.pid"), "utf8"));
    const [before, killed] = [await tasks(), pidOfRedis()];
    process.kill(killed, "SIGKILL");
    await eventually("a new Redis", () => pidOfRedis() !== killed);
    await eventually("an event to be taken", () => system.send(runsOf("align", 0, 1)));
    await system.settle();
    expect((await tasks()).map(({ samples }) => samples)).toEqual(before.map(({ samples }) => samples));
  });

  test("serves the same model as soon as it is ready after SIGKILL, and stops cleanly", async () => {
    const before = await system.rpc("predict", ALIGN);
    await system.process.end("SIGKILL");
    system = await startUp({ dataDir: system.dataDir });
    expect(await system.post("/v1/predict", ALIGN)).toEqual(before);
    expect(await system.metrics()).toHaveProperty("runcast_task_types");
    expect(await system.send(runsOf("align", 79, 2))).toMatchObject({ accepted: 1, duplicates: 1 });

    expect(await system.process.end()).toBe(0);
    expect(existsSync(join(system.dataDir, "endpoints.json"))).toBe(false);
    expect(existsSync(join(system.dataDir, "redis/redis.pid"))).toBe(false);
  });
});
