import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { limitAdviceSchema, machineChoiceSchema, overrunsSchema, workflowForecastSchema } from "@runcast/contract";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { runsOf, secondsFor } from "../support/runs.ts";
import { eventually, startUp, withRedis } from "../support/system.ts";

const history = runsOf("align", 0, 60).map((run) => ({
  ...run,
  machine: { type: "small" },
  usage: { peakMemoryBytes: 2 ** 30 },
}));
const task = { task: "align", inputs: { bytes: 5e7 } };
const chain = (length, lanes = 1) =>
  Array.from({ length }, (_, at) => ({ ...task, id: `t${at}`, parents: at < lanes ? [] : [`t${at - lanes}`] }));
const wfformat = {
  schemaVersion: "1.5",
  workflow: {
    specification: {
      tasks: [
        { id: "first", name: "align", children: ["second"], inputFiles: ["reads"] },
        { id: "second", name: "align", inputFiles: ["reads"] },
      ],
      files: [{ id: "reads", sizeInBytes: 5e7 }],
    },
  },
};

let system;

function fileOf(name, text) {
  writeFileSync(join(system.dataDir, name), text);
  return join(system.dataDir, name);
}

const runcast = (...args) => runCli(args);
const expectAbout = (actual, expected) => expect(Math.abs(actual / expected - 1)).toBeLessThan(0.1);

beforeAll(async () => {
  system = await startUp();
  await system.send(history);
  await system.settle(history.length);
  const startedAt = new Date(Date.now() - 3_600_000).toISOString();
  await system.send({ ...task, id: "stuck", status: "running", startedAt });
  await system.settle(history.length + 1);
});

afterAll(() => system?.stop());

describe.each(["rpc", "http"])("over %s", (transport) => {
  const ask = (method, params) =>
    transport === "rpc" ? system.rpc(method, params) : system.post(`/v1/${method}`, params);

  test("limits, one or many", async () => {
    expect(limitAdviceSchema.parse(await ask("limits", task))).toMatchObject({ seconds: 720, basis: "model" });
    expect(await ask("limits", [{ task: "other" }, task])).toMatchObject([{ seconds: null }, { seconds: 720 }]);
  });

  test("machine choice", async () => {
    const candidates = [{ machine: { type: "small" }, pricePerHour: 60 }];
    const choice = machineChoiceSchema.parse(await ask("machines", { ...task, candidates, deadlineSeconds: 600 }));
    expect(choice).toMatchObject({ best: "small", confident: true });
    expectAbout(choice.candidates[0].cost, 1);
  });

  test("a forecast, of our own DAG or of WfFormat", async () => {
    for (const request of [{ tasks: chain(2) }, { wfformat }, wfformat]) {
      expectAbout(workflowForecastSchema.parse(await ask("forecast", request)).seconds, 2 * secondsFor(5e7));
    }
  });

  test("overruns", async () => {
    expect(overrunsSchema.parse(await ask("overruns"))).toMatchObject({ overdue: 1, tasks: [{ id: "stuck" }] });
  });
});

test("a cycle is the caller's mistake, and is named", async () => {
  const params = { tasks: [{ id: "a", task: "align", parents: ["a"] }] };
  const { error } = await system.call({ method: "forecast", params });
  expect(error).toEqual({ code: -32602, message: 'tasks: there is a cycle: "a" -> "a"', data: { field: "tasks" } });
  await expect(system.post("/v1/forecast", params)).rejects.toThrow(/^400 .*cycle/);
});

test("a broken WfFormat document is the caller's mistake too", async () => {
  await expect(system.post("/v1/forecast", { wfformat: { workflow: {} } })).rejects.toThrow(
    /^400 .*wfformat: .*needs workflow.tasks/,
  );
});

test("other callers are answered while 10,000 tasks are forecast", async () => {
  let isDone = false;
  const forecast = system
    .post("/v1/forecast", { tasks: chain(10_000, 1_000), slots: 100 })
    .finally(() => (isDone = true));
  let answered = 0;
  // oxlint-disable-next-line no-unmodified-loop-condition
  for (; !isDone; answered++) await system.post("/v1/predict", task);
  expectAbout((await forecast).seconds, 100 * secondsFor(5e7));
  expect(answered).toBeGreaterThan(25);
});

test("a forecast whose deadline passes is dropped, with no reply and no fault", async () => {
  const replyTo = "runcast:reply:late";
  const call = { jsonrpc: "2.0", id: 1, method: "forecast", params: { tasks: chain(20_000, 1_000) }, replyTo };
  await withRedis(system.redis, async (redis) => {
    await redis.lpush("runcast:rpc", JSON.stringify({ ...call, deadline: Date.now() + 300 }));
    await eventually("the drop", async () => (await system.metrics())['runcast_rpc_dropped_total{reason="expired"}']);
    expect(await redis.exists(replyTo)).toBe(0);
  });
  expect((await system.metrics())['runcast_request_errors_total{fault="server"}']).toBe(0);
});

describe.each(["the running system", "a history"])("commands, on %s", (source) => {
  const ask = async (...args) => {
    const lines = history.map((event) => JSON.stringify(event)).join("\n");
    const where = source === "a history" ? ["--history", fileOf("history.jsonl", lines)] : ["--data", system.dataDir];
    return (await runcast(...args, ...where)).stdout;
  };
  const align = ["align", "--with", "bytes=5e7"];

  test("time-left", async () => {
    expectAbout(JSON.parse(await ask("time-left", ...align, "--elapsed", "10s", "--json")).remainingSeconds, 50);
  });

  test("limits prints text to paste, or nothing", async () => {
    expect(await ask("limits", ...align, "--risk", "1%", "--for", "slurm")).toMatch(/^--time=00:12:00 --mem=\d{4}M\n$/);
    await expect(ask("limits", "other", "--for", "slurm")).rejects.toMatchObject({ code: 1, stdout: "" });
  });

  test("limits says why a task keeps its own", async () => {
    const text = await ask("limits", "other", "--own-time", "2h", "--own-memory", "4G");
    expect(text).toMatch(/keeps its own limits, because no run .*--time=02:00:00 --mem=4096M/s);
  });

  test("limits takes a goal and a ceiling", async () => {
    const ceiling = ["--max-time", "1m", "--max-memory", "512M"];
    const advice = JSON.parse(await ask("limits", ...align, "--goal", "least-waste", ...ceiling, "--json"));
    expect(advice).toMatchObject({ seconds: 60, memoryBytes: 2 ** 29 });
    await expect(ask("limits", ...align, "--max-memory", "lots")).rejects.toThrow("must be a size");
  });

  test("machines", async () => {
    expect(await ask("machines", ...align, "--candidate", "small=1", "--deadline", "1h")).toContain("Best: small");
  });

  test("forecast", async () => {
    const file = fileOf("workflow.json", JSON.stringify(wfformat, null, 2));
    expect(await ask("forecast", file, "--running", "first=20s")).toMatch(
      /1 running, 1 pending\nTime left +1m [34]\ds/,
    );
  });
});

test("the overruns command", async () => {
  expect((await runcast("overruns", "--data", system.dataDir)).stdout).toMatch(
    /stuck +1h .*\n\n1 overdue of 1 running/,
  );
});

test("runs past the advice and kills show in the advice, the task list and the metrics", async () => {
  await system.send([
    { ...task, id: "long", durationSeconds: 5000 },
    { ...task, id: "killed", status: "failed", endReason: "memory", limits: { memoryBytes: 2 ** 32 } },
  ]);
  await system.settle(history.length + 3);
  const track = { seconds: { exceeded: 1, killed: 0 }, memoryBytes: { exceeded: 0, killed: 1 } };
  expect(await system.rpc("limits", task)).toMatchObject({ memoryBytes: 2 ** 33, track });
  expect((await system.get("/v1/tasks")).tasks).toMatchObject([{ limits: track }]);
  expect(await system.metrics()).toMatchObject({
    'runcast_limit_runs{resource="time",outcome="exceeded"}': 1,
    'runcast_limit_runs{resource="memory",outcome="killed"}': 1,
  });
});
