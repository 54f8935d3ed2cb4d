import { copyFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { RuncastClient } from "@runcast/client";
import type { DecisionList, TaskEventInput } from "@runcast/contract";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { decidedRun } from "../support/decisions.ts";
import { predictInPython } from "../support/python-client.ts";
import { type LocalRedis, startLocalRedis } from "../support/redis.ts";
import {
  documentedUsers,
  hostOf,
  redisCli,
  startCluster,
  startClusterNode,
  withServer,
} from "../support/redis-topologies.ts";
import { runsOf } from "../support/runs.ts";
import { eventually, type System, startUp, temporaryFolder } from "../support/system.ts";

// One system lives through these tests, in the steps that docs/scaling.md and docs/failures.md give.

const PASSWORD = "password-of-the-acl-users";
const WORKFLOWS = Array.from({ length: 8 }, (_, n) => `{flow}-${n}`);
const REQUEST = { workflow: WORKFLOWS[0]!, task: "align", inputs: { bytes: 5e7 } };
const USERS = documentedUsers(PASSWORD).map((user) => `user ${user}`);

let cluster: Awaited<ReturnType<typeof startCluster>>;
let system: System;
const sent: TaskEventInput[] = [];

const urlFor = (user: string) => `redis://${user}:${PASSWORD}@${hostOf(cluster.servers[1]!)}`;
const upOnCluster = () => startUp({ dataDir: system.dataDir, args: ["--redis", urlFor("runcast")] });

async function sendRuns(count: number) {
  const from = sent.length / WORKFLOWS.length;
  const events = WORKFLOWS.flatMap((workflow) => runsOf("align", from, count).map((run) => ({ ...run, workflow })));
  await eventually("the events to be taken", () => system.send(events));
  sent.push(...events);
}

async function expectEveryEventOnce() {
  expect(await system.settle(sent.length)).toMatchObject({ events: { accepted: sent.length }, gaps: [] });
  const exported = (await (await system.request("/v1/export")).text()).trim().split("\n");
  const nameOf = ({ workflow, id }: TaskEventInput) => `${workflow} ${id}`;
  expect(exported.map((line) => nameOf(JSON.parse(line))).sort()).toEqual(sent.map(nameOf).sort());
}

function importInto(target: LocalRedis, source: LocalRedis) {
  const from = ["--cluster-from", hostOf(source), "--cluster-from-pass", source.password];
  return redisCli(
    target.password,
    "--cluster",
    "import",
    hostOf(target),
    ...from,
    "--cluster-copy",
    "--cluster-replace",
  );
}

beforeAll(async () => {
  cluster = await startCluster({ config: USERS });
});
afterAll(async () => {
  await system?.stop();
  await cluster?.remove();
});

test("a system moves from one Redis to a cluster, and gives the same answers", async () => {
  const single = await startLocalRedis();
  onTestFinished(() => single.remove());
  system = await startUp({ args: ["--redis", single.url] });
  await sendRuns(12);
  await system.settle();
  const requests = WORKFLOWS.map((workflow) => ({ ...REQUEST, workflow }));
  const before = await system.post("/v1/predict", requests);
  await system.process.end();

  await importInto(cluster.servers[0]!, single);
  system = await upOnCluster();
  expect(await system.post("/v1/predict", requests)).toEqual(before);
  expect(await system.metrics()).toMatchObject({ 'runcast_events_total{outcome="accepted"}': 0 });
  await sendRuns(2);
  await expectEveryEventOnce();
  for (const server of cluster.servers) {
    expect(await withServer(server, (redis) => redis.keys("runcast:*:succeeded:*"))).not.toEqual([]);
  }
});

test("both clients and plain commands call it, as a scheduler's ACL user", async () => {
  const expected = await system.post("/v1/predict", REQUEST);
  const client = new RuncastClient({ redis: urlFor("scheduler"), timeoutMs: 30_000 });
  onTestFinished(() => client.close());
  expect(await client.predict(REQUEST)).toEqual(expected);
  expect(await predictInPython(urlFor("scheduler"), REQUEST)).toEqual(expected);

  const cli = (...args: string[]) =>
    redisCli(PASSWORD, "-c", "--user", "scheduler", "-p", cluster.servers[0]!.port, ...args);
  const lists = ["a", "b", "c", "{d}"].map((name) => `runcast:reply:${name}`);
  const calls = lists.map((replyTo) =>
    JSON.stringify({ jsonrpc: "2.0", id: 1, method: "predict", params: REQUEST, replyTo }),
  );
  await cli("LPUSH", "runcast:rpc", ...calls);
  for (const list of lists)
    expect(JSON.parse((await cli("BRPOP", list, "30")).split("\n")[1]!).result).toEqual(expected);
  for (const server of cluster.servers) expect(await withServer(server, (redis) => redis.acl("LOG"))).toEqual([]);
});

test("guard rails and the record of decisions work across its nodes", async () => {
  await system.post("/v1/rail", { workflow: REQUEST.workflow, mode: "log-only" });
  expect(await system.rpc("limits", REQUEST)).toMatchObject({ mode: "log-only" });
  const events = WORKFLOWS.map((workflow) => decidedRun("decided", { workflow, task: "call" }));
  await system.send(events);
  sent.push(...events);
  await system.post("/v1/resizes", [{ ...events[0], id: "waiting" }]);
  await system.settle();
  expect(await system.rpc("savings", {})).toMatchObject({ total: { made: { attempts: WORKFLOWS.length } } });
  expect((await system.post<DecisionList>("/v1/decisions", {})).decisions).toHaveLength(WORKFLOWS.length + 1);
});

test("a node is added while events flow, and takes over shards", async () => {
  const { password, servers } = cluster;
  const added = await startClusterNode(password, USERS);
  await redisCli(password, "--cluster", "add-node", hostOf(added), hostOf(servers[0]!));
  servers.push(added);
  await cluster.whole();

  let isMoving = true;
  // A small share keeps the test short.
  const weight = ["--cluster-weight", `${String(await withServer(added, (redis) => redis.cluster("MYID")))}=0.2`];
  const rebalance = ["--cluster", "rebalance", hostOf(added), "--cluster-use-empty-masters", ...weight];
  const moved = eventually("the slots to move", () => redisCli(password, ...rebalance)).finally(
    () => (isMoving = false),
  );
  const before = sent.length;
  while (isMoving) {
    await sendRuns(1);
    await setTimeout(200);
  }
  await moved;
  expect(sent.length).toBeGreaterThan(before + WORKFLOWS.length);
  await sendRuns(2);
  await expectEveryEventOnce();
  expect(await withServer(added, (redis) => redis.keys("runcast:*:succeeded:*"))).not.toEqual([]);
  expect(await system.rpc("predict", REQUEST)).toMatchObject({ basis: "model" });
});

test("a backup by the backup user is restored, and the events since then come back by themselves", async () => {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await redisCli(PASSWORD, "--user", "backup", "--cluster", "backup", hostOf(cluster.servers[0]!), folder);
  await sendRuns(1);
  await system.process.end();

  for (const server of cluster.servers) await withServer(server, (redis) => redis.flushall());
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".rdb"))) {
    copyFileSync(join(folder, file), join(folder, "dump"));
    const source = await startLocalRedis({ config: ["appendonly no", `dir ${folder}`, "dbfilename dump"] });
    await importInto(cluster.servers[0]!, source).finally(() => source.remove());
  }
  system = await upOnCluster();
  await expectEveryEventOnce();
  expect(await system.metrics()).toMatchObject({ 'runcast_events_total{outcome="accepted"}': WORKFLOWS.length });
});
