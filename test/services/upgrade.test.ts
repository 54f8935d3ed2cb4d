import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type ModelRecord, type Prediction, requestSchema, type TaskEvent, taskKey } from "@runcast/contract";
import type { TaskStatus } from "@runcast/model";
import { Service } from "@runcast/service-kit";
import {
  connectRedis,
  connectStore,
  Replicas,
  readStatus,
  retainedRuns,
  Store,
  shardKeys,
  storedTaskTypes,
} from "@runcast/store";
import { describe, expect, onTestFinished, test } from "vitest";
import { upgrade } from "../../packages/store/src/upgrade/upgrade.ts";
import answers1 from "../fixtures/format-1/answers.json" with { type: "json" };
import answers2 from "../fixtures/format-2/answers.json" with { type: "json" };
import { startLocalRedis } from "../support/redis.ts";
import { type System, startUp, temporaryFolder, withRedis } from "../support/system.ts";

// Each fixture's README says what it holds.
const FORMAT_1 = {
  format: 1,
  answers: answers1,
  accepted: 183,
  samples: { align: 45, sort: 45, load: 45, render: 36, report: 3, index: 3 },
  alignVersion: 3,
};
const FORMAT_2 = {
  format: 2,
  answers: answers2,
  accepted: 289,
  samples: {
    align: 72,
    sort: 72,
    load: 75,
    render: 35,
    ageless: 8,
    index: 3,
    a: 1,
    b: 1,
    c: 1,
    mpi: 3,
    serial: 1,
    extract: 1,
  },
  alignVersion: 7,
};
type Fixture = typeof FORMAT_1 | typeof FORMAT_2;

const SHARDS = 4;
const GIB = 2 ** 30;
const HELD = { workflow: "nightly {etl}", task: "load" };
const MISREAD_JOBS = ["hpc/1@1704067260", "hpc/4@1704067440"];
// The fixtures' OpenLineage start must go on waiting, however old they grow.
const env = { RUNCAST_LINEAGE_WAIT_SECONDS: String(100 * 365 * 86_400) };

function unpack({ format }: Fixture): string {
  const dataDir = temporaryFolder();
  onTestFinished(() => rmSync(dataDir, { recursive: true, force: true }));
  execFileSync("tar", ["-xzf", join(import.meta.dirname, `../fixtures/format-${format}/data.tar.gz`), "-C", dataDir]);
  return dataDir;
}

async function redisWith(fixture: Fixture): Promise<string> {
  const redis = await startLocalRedis({ config: [`dir ${join(unpack(fixture), "redis")}`] });
  onTestFinished(() => redis.remove());
  return redis.url;
}

function serviceOn(url: string): Service {
  const settings = { RUNCAST_TOKEN: "token-of-the-upgrade-test", RUNCAST_LOG_LEVEL: "silent" };
  const service = new Service("test", { ...settings, RUNCAST_REDIS_URL: url, RUNCAST_SHARDS: String(SHARDS) });
  onTestFinished(() => service.stop());
  return service;
}

/** What a predictor knows once it has started, with no trainer running. */
async function open(url: string) {
  const service = serviceOn(url);
  const store = await connectStore(service);
  const replicas = new Replicas(service, store);
  await replicas.hold(store.shards);
  return { store, replicas };
}

async function contentsOf({ store, replicas }: Awaited<ReturnType<typeof open>>) {
  const runs = [];
  for await (const run of retainedRuns(store, await storedTaskTypes(store))) runs.push(run);
  const { events, foldLag, training } = await readStatus(store);
  const keys = await store.redis.keys("*");
  return {
    runs,
    status: { events, foldLag, training },
    knowledge: replicas.all().map((knowledge) => [...knowledge.snapshot()]),
    keys: keys.filter((key) => !key.includes(":draft:")).sort(),
  };
}

async function up(options: Parameters<typeof startUp>[0]) {
  const system = await startUp({ env, ...options });
  onTestFinished(() => system.stop());
  return system;
}

const parseLines = (text: string) => (text.match(/.+/g) ?? []).map((line) => JSON.parse(line) as TaskEvent);
const exportOf = async (system: System, query = "") =>
  parseLines(await (await system.request(`/v1/export${query}`)).text());
const byId = (events: TaskEvent[]) =>
  Object.fromEntries(events.map((event) => [`${event.workflow}/${event.id}`, event]));

function loggedEvents(fixture: Fixture): TaskEvent[] {
  const folder = join(unpack(fixture), "events");
  const lines = readdirSync(folder).flatMap((name) => parseLines(readFileSync(join(folder, name), "utf8")));
  return lines.filter(({ id, task }) => id !== undefined && task !== "mistake");
}

const withoutMemory = (event: TaskEvent) => ({ ...event, limits: { seconds: 3_600 }, usage: { cpuSeconds: 500 } });

async function expectWhole(system: System, fixture: Fixture) {
  expect(await system.settle()).toMatchObject({
    events: { accepted: fixture.accepted, duplicates: 0, rejected: 1 },
    recentRejects: [{ source: "POST /v1/events" }],
    gaps: [],
  });
  const { tasks } = await system.get<{ tasks: TaskStatus[] }>("/v1/tasks");
  expect(Object.fromEntries(tasks.map(({ task, samples }) => [task, samples]))).toEqual(fixture.samples);

  const logged = loggedEvents(fixture);
  const finished = logged
    .filter(({ status }) => status !== "running")
    .map(({ imported: _imported, ...event }) => (MISREAD_JOBS.includes(event.id) ? withoutMemory(event) : event));
  const exported = await exportOf(system);
  expect([exported.length, byId(exported)]).toEqual([finished.length, byId(finished)]);
  expect(await system.send(logged)).toEqual({ accepted: 0, duplicates: logged.length, rejected: [] });

  const recordOf = (type: Record<string, string>) => system.get<ModelRecord>(`/v1/models?${new URLSearchParams(type)}`);
  expect(await recordOf(HELD)).toMatchObject({ held: true, kept: [{ trainedOnRuns: expect.any(Number) }] });
  expect((await recordOf(HELD)).kept[0]!.trainedOnRuns).toBeLessThanOrEqual(45);
  const align = await recordOf({ workflow: "rnaseq", task: "align" });
  expect(align.serving).toBe(fixture.alignVersion + 1);
  expect(align.changes).toHaveLength(fixture.alignVersion + 1);
  for (const { request, seconds, basis } of fixture.answers) {
    if (basis !== "model" || request.task === HELD.task) continue;
    const prediction = await system.post<Prediction>("/v1/predict", request);
    expect(prediction.basis, request.task).toBe(basis);
    expect(Math.abs(Math.log(prediction.seconds! / seconds)), request.task).toBeLessThan(0.15);
  }

  const end = { eventType: "COMPLETE", eventTime: "2024-02-01T00:05:00Z", run: { runId: "half-a-run" } };
  await system.post("/api/v1/lineage", { ...end, job: { namespace: "warehouse", name: "copy" } });
  expect(await exportOf(system, "?workflow=warehouse")).toMatchObject([{ durationSeconds: 300 }]);

  const unsharded = await withRedis(system.redis, (redis) => redis.keys("runcast:[^{]*"));
  expect(unsharded.sort()).toEqual(["runcast:rejects", "runcast:state"]);
}

/** The connection dies after each write that changes what is stored, and so every attempt gets one step further. */
async function upgradeInFits(url: string): Promise<number> {
  const service = serviceOn(url);
  const { redis, address } = await connectRedis(service);
  return withRedis(url, async (observer) => {
    const stored = async () => {
      const keys = (await observer.keys("*")).sort();
      const [models, states] = [
        keys.filter((key) => key.includes(":models:")),
        keys.filter((key) => key.endsWith("state")),
      ];
      return JSON.stringify([
        keys.filter((key) => !key.includes(":draft:")),
        keys.some((key) => key.includes(":draft:")),
        await Promise.all([...models.map((key) => observer.hlen(key)), ...states.map((key) => observer.hgetall(key))]),
      ]);
    };
    const send = redis.sendCommand.bind(redis);
    let [isDead, before] = [false, ""];
    redis.sendCommand = async (command) => {
      if (isDead) throw new Error("killed");
      try {
        return await send(command);
      } finally {
        if (/^(eval|unlink|hset)/.test(command.name)) isDead = (await stored()) !== before;
      }
    };
    for (let attempts = 0; ; attempts++) {
      [isDead, before] = [false, await stored()];
      const failure = await upgrade(service, new Store(redis, address, SHARDS)).catch(String);
      if (!failure) return attempts;
      expect(failure).toBe("Error: killed");
    }
  });
}

describe.each([FORMAT_1, FORMAT_2])("data of format $format", (fixture) => {
  test("opens whole, and nothing is read again from its event log", async () => {
    const system = await up({ dataDir: unpack(fixture) });
    await system.settle();
    expect(await system.metrics()).toMatchObject({ 'runcast_events_total{outcome="accepted"}': 0 });
    await expectWhole(system, fixture);
  });

  test("answers from its history until it is refitted, and its tasks go on running", async () => {
    const { store, replicas } = await open(await redisWith(fixture));

    const trainable = replicas.tasks().filter(({ samples }) => samples >= 5);
    expect((await readStatus(store)).training.pending).toBe(trainable.length);
    for (const { request } of fixture.answers) {
      const { cached, shared } = replicas.models;
      const { prediction } = replicas.of(request.workflow).forecast(requestSchema.parse(request), cached, shared);
      expect(prediction, request.task).toMatchObject({ basis: "history", seconds: expect.any(Number) });
    }
    const running = replicas.running(0);
    expect(running.map(({ id }) => id).sort()).toEqual(["after-the-checkpoint", "before-the-checkpoint", "half-a-run"]);
  });

  test("is converted the same by starts that are killed after each write in turn, or that come together", async () => {
    const [undisturbed, killed, shared] = [
      await redisWith(fixture),
      await redisWith(fixture),
      await redisWith(fixture),
    ];
    const expected = await contentsOf(await open(undisturbed));

    expect(await upgradeInFits(killed)).toBeGreaterThan(12);
    expect(await contentsOf(await open(killed))).toEqual(expected);
    const [first] = await Promise.all([open(shared), open(shared), open(shared)]);
    expect(await contentsOf(first)).toEqual(expected);
  });
});

test("counts, workflow runs, their outcomes and their deadlines outlast the runs that a history has let go", async () => {
  const url = await redisWith(FORMAT_2);
  const sort = taskKey({ workflow: "rnaseq", task: "sort" });
  await withRedis(url, async (redis) => {
    const { succeeded, runCounts } = shardKeys(0);
    const [oldestPack] = await redis.zpopmin(succeeded(sort));
    await redis.hincrby(runCounts, succeeded(sort), -Number(/#(\d+)#/.exec(oldestPack!)![1]));
  });
  const { replicas } = await open(url);

  expect(replicas.task(sort)?.samples).toBe(72);
  const runs = replicas.runsOf("rnaseq")!;
  const logOf = (name: string) => runs.all().find(({ facts }) => facts.name === name)!;
  expect(["day-0", "day-1", "day-6"].map((name) => logOf(name).size)).toEqual([20, 20, 20]);
  expect(["day-0", "day-1", "day-7"].map((name) => logOf(name).facts.closed?.outcome)).toEqual([
    "failed",
    undefined,
    "succeeded",
  ]);
  expect(["day-6", "day-9"].map((name) => new Date(runs.deadlineMsOf(logOf(name))!).toISOString())).toEqual([
    "2024-01-07T02:00:00.000Z",
    "2024-01-11T00:00:00.000Z",
  ]);
});

test("misread Slurm memory is dropped from an old event log too, and never from a new event", async () => {
  const dataDir = unpack(FORMAT_2);
  rmSync(join(dataDir, "redis"), { recursive: true });
  const system = await up({ dataDir });
  const oldJob = loggedEvents(FORMAT_2).find(({ id }) => id === MISREAD_JOBS[0])!;
  await system.send({ ...oldJob, id: "etl/43@1700000000" });
  await system.settle();

  const jobs = await exportOf(system, "?workflow=slurm");
  expect(Object.fromEntries(jobs.map(({ id, usage }) => [id, usage?.peakMemoryBytes ?? "dropped"]))).toEqual({
    ...Object.fromEntries(MISREAD_JOBS.map((id) => [id, "dropped"])),
    "hpc/2@1704067320": 2 * GIB,
    "hpc/3@1704067380": 2 * GIB,
    "etl/42@1700000000": 2 * GIB,
    "etl/43@1700000000": 2 * GIB,
  });
});
