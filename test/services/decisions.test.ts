import { RuncastClient } from "@runcast/client";
import type { DecisionList, GuardedLimits, Savings, TaskEventInput } from "@runcast/contract";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { decidedRun, GIB, OWN_LIMITS, steadyRuns } from "../support/decisions.ts";
import { apiOf, RuncastProcess, type System, startUp, withStore } from "../support/system.ts";

const REQUEST = { workflow: "rnaseq", task: "align", limits: OWN_LIMITS, inputs: { bytes: 1e9 } };

let system: System;
let scoped: { askToken: string; reportToken: string };
beforeAll(async () => {
  system = await startUp();
  scoped = await system.get("/v1/tokens");
  await system.send(steadyRuns(REQUEST));
  await system.settle();
});
afterAll(() => system.stop());

const cli = async (...args: string[]) => (await runCli([...args, "--data", system.dataDir])).stdout;
const limits = () => system.rpc<GuardedLimits>("limits", REQUEST);
const savings = (params: object) => system.post<Savings>("/v1/savings", params);
const decisions = async (params: object) => (await system.post<DecisionList>("/v1/decisions", params)).decisions;
const withToken = (token: string) => apiOf({ ...system, ...scoped, token });

test("rails hold on every predictor as soon as the command returns, and after a restart", async () => {
  const env = { RUNCAST_REDIS_URL: system.redis, RUNCAST_TOKEN: system.token, RUNCAST_PORT: "0" };
  const second = await new RuncastProcess(["predictor"], env).start();
  onTestFinished(async () => {
    await second.end();
  });
  const fromSecond = () =>
    apiOf({ ...system, ...scoped, http: second.http }).post<GuardedLimits>("/v1/limits", REQUEST);
  const free = await fromSecond();
  expect(free).toMatchObject({ mode: "on", advice: { memoryBytes: free.memoryBytes, mode: "on" } });
  expect(free.memoryBytes).toBeLessThan(8 * GIB);

  await system.post("/v1/rail", { mode: "log-only", floorMemoryBytes: 8 * GIB });
  expect(await fromSecond()).toMatchObject({ ...OWN_LIMITS, mode: "log-only", advice: { memoryBytes: 8 * GIB } });

  const listed = await cli("rails", "set", "align", "--workflow", "rnaseq", "--mode", "on", "--largest-cut", "50%");
  expect(listed).toMatch(/everything +log-only +8 GiB/);
  expect(listed).toMatch(/rnaseq +align +on +50%/);
  expect(await fromSecond()).toMatchObject({ mode: "on", seconds: 18_000, memoryBytes: 16 * GIB });

  expect(await cli("rails", "stop")).toContain("All advice is switched off");
  expect(await fromSecond()).toMatchObject({ ...OWN_LIMITS, mode: "off", advice: { memoryBytes: null } });

  await second.end();
  await system.process.end("SIGKILL");
  system = await startUp({ dataDir: system.dataDir });
  expect((await limits()).mode).toBe("off");
  await system.post("/v1/switch", { stopped: false });
  expect(await limits()).toMatchObject({ mode: "on", memoryBytes: 16 * GIB });
  await cli("rails", "clear", "align", "--workflow", "rnaseq");
  expect((await limits()).mode).toBe("log-only");
});

test("a predictor puts back rails that Redis has lost", async () => {
  const rails = await system.post("/v1/rail", { workflow: "rnaseq", mode: "off" });
  await withStore(system.redis, ({ home }) => home.redis.del(home.keys.guardRails));
  await expect
    .poll(async () => [(await limits()).mode, await system.post("/v1/rails", {})], { timeout: 20_000 })
    .toEqual(["off", rails]);
});

test("a mistaken rail is refused, or named", async () => {
  await expect(system.post("/v1/rail", { workflw: "rnaseq", mode: "off" })).rejects.toThrow("workflw");
  await expect(system.post("/v1/rail", { largestCut: 50 })).rejects.toThrow("largestCut: expected a ratio");
  await expect(cli("rails", "set", "align", "--mode", "off")).rejects.toThrow("needs its workflow");
  const { stderr } = await runCli(["rails", "set", "--workflow", "rnasq", "--mode", "off", "--data", system.dataDir]);
  expect(stderr).toContain('no task of the workflow "rnasq" has ended yet');
});

test("savings sum each attempt once, by any grouping and period, with log-only apart", async () => {
  const at = (day: number) => ({ workflow: "{w}\t", finishedAt: `2024-05-0${day}T10:30:00Z` });
  const inputs = { user: "bo\n", account: "lab", cpus: 4 };
  const events = [
    decidedRun("a", { ...at(1), run: "r1" }),
    decidedRun("b", { ...at(1), run: "r1" }),
    decidedRun("c", { ...at(1), run: "r1", task: "sort", status: "failed", endReason: "memory" }),
    decidedRun("d", { ...at(2), run: "r2", inputs }, "log-only"),
    { ...at(2), id: "e", task: "align", durationSeconds: 3_600, limits: OWN_LIMITS },
  ];
  // One by one, so that a stored row is added to.
  for (const event of [...events, events[0]]) await system.send(event);

  const { workflow } = at(1);
  const { total, summary } = await savings({ workflow });
  const hour = 3_600 * GIB;
  expect(total).toMatchObject({
    attempts: 4,
    made: { attempts: 3, ownByteSeconds: 64 * hour, advisedByteSeconds: 12 * hour, kills: 1, lostSeconds: 3_600 },
    wouldHave: { attempts: 1, ownByteSeconds: 32 * hour, advisedByteSeconds: 4 * hour, kills: 0 },
    idleCoreSeconds: 4 * 3 * 3_600,
  });
  expect(summary).toMatch(/81% less memory.*killed 1 attempt.*Log-only.*88% less memory/);

  const counts = async (params: object) =>
    (await savings({ workflow, ...params })).groups.map(({ name, attempts }) => [name, attempts]);
  expect(await counts({ by: "user" })).toEqual([
    ["ann", 3],
    ["bo\n", 1],
  ]);
  expect(await counts({ by: "account" })).toEqual([
    [null, 3],
    ["lab", 1],
  ]);
  expect(await counts({ by: "task", run: "r1" })).toEqual([
    ["align", 2],
    ["sort", 1],
  ]);
  expect(await counts({ by: "run", since: "2024-05-02T00:00:00Z" })).toEqual([["r2", 1]]);
  expect(await counts({ by: "run", until: "2024-05-02T10:00:00Z" })).toEqual([["r1", 3]]);

  const table = await cli("savings", "--by", "user", "--since", "2024-04-01");
  expect(table).toMatch(/Made[^]*\nann +3 +64 +12 +81% less[^]*Would have been made[^]*\nbo\uFFFD +1 +32 +4 +88% less/);
  expect(await cli("status")).toContain("81% less memory");

  await system.post("/v1/forget", { workflow, task: "sort" });
  expect(await counts({ by: "task" })).toEqual([["align", 3]]);
  expect((await decisions({ workflow })).map(({ id }) => id).sort()).toEqual(["a", "b", "d"]);
});

test("a run's sums are whole when it has more attempts than a page, or than one row, holds", async () => {
  const many = Array.from({ length: 600 }, (_, n) =>
    decidedRun(`${n}`, { workflow: "many", inputs: { user: `u${n % 300}` } }),
  );
  await system.send(many);
  await system.settle();
  expect((await savings({ workflow: "many" })).total.attempts).toBe(600);
  expect((await decisions({ workflow: "many", user: "u7" })).map(({ id }) => id).sort()).toEqual(["307", "7"]);
  expect(await system.post("/v1/decisions", { workflow: "many", count: 599 })).toMatchObject({ hasMore: true });
});

test("the oldest decisions and sums leave at their bounds, and the answer says so", async () => {
  const workflow = "full";
  await withStore(system.redis, async (store) => {
    const { redis, keys } = store.shardOf(workflow);
    const fill = "for n = 1, ARGV[1] do redis.call('ZADD', KEYS[1], n * ARGV[2], string.format(ARGV[3], n)) end";
    await redis.eval(fill, 1, keys.decisionTimes(workflow), 50_000, 1, "%d");
    await redis.eval(fill, 1, keys.sums(workflow), 100_000, 0, '%08d\t["align",null,null,null]\t1');
    await system.send(decidedRun("newest", { workflow }));
    expect([await redis.zcard(keys.decisionTimes(workflow)), await redis.zcard(keys.sums(workflow))]).toEqual([
      50_000, 100_000,
    ]);
    const first = await savings({ workflow, until: "1970-01-01T05:00:00Z" });
    expect(first).toMatchObject({ total: { attempts: 3 }, keptSince: "1970-01-01T03:00:00.000Z" });
    expect(await savings({ workflow, since: "2020-01-01T00:00:00Z" })).not.toHaveProperty("keptSince");
    await redis.unlink(keys.decisionTimes(workflow), keys.sums(workflow));
  });
});

test("a job's record follows it from the queue, through its resizes, to its end, in any order of arrival", async () => {
  const job = { id: "c/7@1", workflow: "slurm", task: "blast" };
  const resize = (gibibytes: number) => {
    const advice = { memoryBytes: gibibytes * GIB, seconds: null, reason: `It needs ${gibibytes}.`, mode: "on" };
    const limits = { ...OWN_LIMITS, memoryBytes: advice.memoryBytes };
    return withToken(scoped.reportToken).post("/v1/resizes", [{ ...job, ownLimits: OWN_LIMITS, limits, advice }]);
  };
  for (const gibibytes of [8, 4, 4]) await resize(gibibytes);
  const early = { ...job, ownLimits: OWN_LIMITS, limits: OWN_LIMITS };
  await system.send({ ...early, status: "queued", submittedAt: new Date().toISOString() } satisfies TaskEventInput);
  expect(await decisions({ id: job.id })).toMatchObject([
    {
      status: "queued",
      limits: { memoryBytes: 4 * GIB },
      resizes: [{ limits: { memoryBytes: 8 * GIB } }, { advice: { reason: "It needs 4." } }],
    },
  ]);

  await system.send(decidedRun(job.id, { ...job, status: "failed", endReason: "memory" }));
  await resize(4);
  const shown = await cli("decisions", job.id);
  expect(shown).toMatch(/own limits +10 h +32 GiB\nadvised +2 h +4 GiB\nran under +2 h +4 GiB\nused +1 h +3 GiB/);
  expect(shown).toMatch(/out of memory, under a limit that the advice had lowered[^]*Like runs[^]*It needs 8/);
  expect(await cli("decisions", "--killed")).toMatch(/c\/7@1 +blast +on +out of memory \*/);
  await expect(cli("decisions", "c/8@1")).rejects.toThrow('no decision about "c/8@1"');
});

test("schedulers' tokens see a run's savings, but not who used what, the record or the rails", async () => {
  const [asker, reporter] = [withToken(scoped.askToken), withToken(scoped.reportToken)];
  const params = { workflow: "slurm" };
  expect(await asker.post("/v1/savings", params)).toEqual(await system.rpc("savings", params));
  await expect(asker.post("/v1/savings", { by: "user" })).rejects.toThrow("need the full token");
  await expect(system.rpc("savings", { by: "account" })).rejects.toThrow("need the full token");
  await expect(asker.post("/v1/resizes", [])).rejects.toThrow("403");
  for (const api of [asker, reporter])
    for (const route of ["rails", "rail", "switch", "decisions"])
      await expect(api.post(`/v1/${route}`, {})).rejects.toThrow("403");

  const client = new RuncastClient({ http: system.http, redis: system.redis, token: system.token, ...scoped });
  onTestFinished(() => client.close());
  expect((await client.savings({ ...params, by: "user" })).groups).toMatchObject([{ name: "ann" }]);
});
