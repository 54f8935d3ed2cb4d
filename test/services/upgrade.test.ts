import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { ModelRecord, Prediction, TaskEvent } from "@runcast/contract";
import type { TaskStatus } from "@runcast/model";
import { Service } from "@runcast/service-kit";
import { connectRedis, Replicas, Store } from "@runcast/store";
import { expect, onTestFinished, test } from "vitest";
import { upgradeFormat1 } from "../../packages/store/src/upgrade/upgrade.ts";
import answers from "../fixtures/format-1/answers.json" with { type: "json" };
import { startLocalRedis } from "../support/redis.ts";
import {
  apiOf,
  RuncastProcess,
  type System,
  startUp,
  temporaryFolder,
  withRedis,
  withStore,
} from "../support/system.ts";

const FIXTURE = join(import.meta.dirname, "../fixtures/format-1/data.tar.gz");
const WRITTEN_AT_MS = Date.parse("2026-12-31T20:34:00Z");
const HELD = { workflow: "nightly {etl}", task: "load" };
const TOKEN = "token-of-the-upgrade-test";
// The fixture's OpenLineage start must go on waiting, however old the fixture grows.
const env = { RUNCAST_LINEAGE_WAIT_SECONDS: String(100 * 365 * 86_400) };

function unpackFixture(): string {
  const dataDir = temporaryFolder();
  onTestFinished(() => rmSync(dataDir, { recursive: true, force: true }));
  execFileSync("tar", ["-xzf", FIXTURE, "-C", dataDir]);
  return dataDir;
}

async function redisWithFixture() {
  const redis = await startLocalRedis({ config: [`dir ${join(unpackFixture(), "redis")}`] });
  onTestFinished(() => redis.remove());
  return redis;
}

async function up(options: Parameters<typeof startUp>[0]) {
  const system = await startUp({ env, ...options });
  onTestFinished(() => system.stop());
  return system;
}

const parseLines = (text: string) => (text.match(/.+/g) ?? []).map((line) => JSON.parse(line) as TaskEvent);
const byId = (events: TaskEvent[]) =>
  Object.fromEntries(events.map((event) => [`${event.workflow}/${event.id}`, event]));

function loggedEvents(): TaskEvent[] {
  const folder = join(unpackFixture(), "events");
  return readdirSync(folder).flatMap((name) => parseLines(readFileSync(join(folder, name), "utf8")));
}

async function expectWhole(system: System) {
  expect(await system.settle()).toMatchObject({
    events: { accepted: 183, duplicates: 0, rejected: 1 },
    recentRejects: [{ source: "POST /v1/events" }],
    gaps: [],
  });
  const { tasks } = await system.get<{ tasks: TaskStatus[] }>("/v1/tasks");
  expect(Object.fromEntries(tasks.map(({ task, samples }) => [task, samples]))).toMatchObject({
    align: 45,
    sort: 45,
    load: 45,
    render: 36,
    report: 3,
    index: 3,
  });

  const logged = loggedEvents();
  const finished = logged.filter(({ status }) => status !== "running");
  const exported = parseLines(await (await system.request("/v1/export")).text());
  expect([exported.length, byId(exported)]).toEqual([finished.length, byId(finished)]);
  expect(await system.send(logged)).toEqual({ accepted: 0, duplicates: 183, rejected: [] });

  const running = await withStore(system.redis, async (store) => {
    const replicas = new Replicas(new Service("test", { RUNCAST_TOKEN: TOKEN }), store);
    await replicas.hold(store.shards);
    return replicas.running(WRITTEN_AT_MS).map(({ id }) => id);
  });
  expect(running).toEqual(expect.arrayContaining(["before-the-checkpoint", "after-the-checkpoint"]));

  const recordOf = (type: Record<string, string>) => system.get<ModelRecord>(`/v1/models?${new URLSearchParams(type)}`);
  expect(await recordOf(HELD)).toMatchObject({ serving: 1, held: true, kept: [{ version: 1 }, { version: 2 }] });
  expect((await recordOf({ workflow: "rnaseq", task: "align" })).serving).toBeGreaterThan(3);
  for (const { request } of answers)
    expect((await system.post<Prediction>("/v1/predict", request)).seconds).toBeTruthy();

  const end = { eventType: "COMPLETE", eventTime: "2024-02-01T00:05:00Z", run: { runId: "half-a-run" } };
  await system.post("/api/v1/lineage", { ...end, job: { namespace: "warehouse", name: "copy" } });
  const paired = parseLines(await (await system.request("/v1/export?workflow=warehouse")).text());
  expect(paired).toMatchObject([{ durationSeconds: 300 }]);

  const unsharded = await withRedis(system.redis, (redis) => redis.keys("runcast:[^{]*"));
  expect(unsharded.sort()).toEqual(["runcast:rejects", "runcast:state"]);
}

test("the data folder of release 0.1.0 opens whole, and nothing is read again from its event log", async () => {
  const system = await up({ dataDir: unpackFixture() });
  await system.settle();
  expect(await system.metrics()).toMatchObject({ 'runcast_events_total{outcome="accepted"}': 0 });
  await expectWhole(system);
});

test("the stored models answer before any is refitted", async () => {
  const { url } = await redisWithFixture();
  const settings = { RUNCAST_REDIS_URL: url, RUNCAST_TOKEN: TOKEN, RUNCAST_PORT: "0" };
  const predictor = await new RuncastProcess(["predictor"], settings).start();
  onTestFinished(() => void predictor.end());
  const api = apiOf({ http: predictor.http, redis: url, token: TOKEN });

  expect((await api.status()).training.pending).toBe(3);
  for (const { request, seconds, basis, version } of answers) {
    const prediction = await api.rpc<Prediction>("predict", request);
    expect([prediction.basis, prediction.model?.version], request.task).toEqual([basis, version]);
    expect(Math.abs(Math.log(prediction.seconds! / seconds)), request.task).toBeLessThan(0.15);
  }
});

test("an upgrade that is cut short after each of its writes in turn is finished by the next start", async () => {
  const { url } = await redisWithFixture();
  const service = new Service("test", { RUNCAST_REDIS_URL: url, RUNCAST_TOKEN: TOKEN, RUNCAST_LOG_LEVEL: "silent" });
  onTestFinished(() => service.stop());
  const { redis, address } = await connectRedis(service);

  // The connection dies once Redis has a key more or less, or under another name, and so every attempt gets a step further.
  const cutShort = await withRedis(url, async (observer) => {
    const keyspace = async () => String((await observer.keys("*")).filter((key) => !key.includes(":draft:")).sort());
    const send = redis.sendCommand.bind(redis);
    let isDead = false;
    let before = "";
    redis.sendCommand = async (command) => {
      if (isDead) throw new Error("killed");
      try {
        return await send(command);
      } finally {
        if (/^(eval|unlink)/.test(command.name)) isDead = (await keyspace()) !== before;
      }
    };
    for (let attempts = 0; ; attempts++) {
      [isDead, before] = [false, await keyspace()];
      const failure = await upgradeFormat1(service, new Store(redis, address, 4)).catch(String);
      if (!failure) return attempts;
      expect(failure).toBe("Error: killed");
    }
  });
  expect(cutShort).toBeGreaterThan(25);
  await expectWhole(await up({ args: ["--redis", url] }));
});
