import { RuncastClient } from "@runcast/client";
import type { TaskType } from "@runcast/contract";
import { afterAll, beforeAll, expect, test } from "vitest";
import { matches } from "../../services/predictor/src/operators/forget.ts";
import { parseLines, runCli } from "../support/cli.ts";
import { type System, startUp } from "../support/system.ts";

let system: System;
let client: RuncastClient;
beforeAll(async () => {
  system = await startUp({ env: { RUNCAST_MAX_TASK_TYPES: "3" } });
  client = new RuncastClient({ http: system.http, token: system.token, timeoutMs: 30_000 });
});
afterAll(() => system.stop());

const runcast = (...args: string[]) => runCli([...args, "--data", system.dataDir]);
const finish = (workflow: string, ...tasks: string[]) =>
  client.publish(tasks.map((task) => ({ id: task, workflow, task, durationSeconds: 5 })));

async function exported(): Promise<string[]> {
  return parseLines((await runcast("export")).stdout)
    .map(({ workflow, task }) => `${workflow}/${task}`)
    .sort();
}

test.each([
  ["tmp_*", "tmp_", true],
  ["tmp_*", "a_tmp_1", false],
  ["*a*a", "a", false],
  ["a*b*c", "a.b\nbc", true],
  ["a.c", "abc", false],
  ["[a]?", "[a]?", true],
])("the pattern %j on %j gives %j", (pattern, name, expected) => {
  expect(matches(pattern, name)).toBe(expected);
});

test("forget takes a pattern, the one-off names or a workflow, and lists them first", async () => {
  // Past three task types, a workflow's names are one-offs.
  await finish("site", "align", "tmp_1", "tmp_2", "tmp_3", "tmp_4", "report");
  await finish("strays", "keep", "x1", "x2", "x3", "x4");
  await finish("ci-1", "a", "b", "c", "d");
  await finish("ci-2", "a");
  await finish("other", "tmp_1", "b");
  await expect(runcast("forget", "--workflow", "site", "--match", "tmp_*")).rejects.toThrow(
    /2 matching runs.*tmp_1 of workflow site and tmp_2 of workflow site, with 2 retained runs.*--yes goes ahead/s,
  );
  expect(await exported()).toHaveLength(18);

  await runcast("forget", "--workflow", "site", "--match", "tmp_*", "--yes");
  expect(await client.admin.forget({ workflow: "strays", pattern: "x*" })).toMatchObject({
    runs: 4,
    taskTypes: 2,
    oneOffHistories: 1,
  });
  expect(await client.admin.forget({ workflowPattern: "ci-*" })).toMatchObject({ runs: 5, taskTypes: 4 });
  expect(await exported()).toEqual([
    "other/b",
    "other/tmp_1",
    "site/align",
    "site/report",
    "site/tmp_3",
    "site/tmp_4",
    "strays/keep",
  ]);

  await runcast("forget", "--workflow", "site", "--one-offs", "--yes");
  await runcast("forget", "--workflow", "other", "--yes");
  expect(await exported()).toEqual(["site/align", "strays/keep"]);
  expect((await system.get<{ tasks: TaskType[] }>("/v1/tasks")).tasks).toHaveLength(2);
  expect(await client.predict({ workflow: "site", task: "tmp_3" })).toMatchObject({ samples: 0 });
  expect(await finish("site", "tmp_3", "align")).toMatchObject({ accepted: 1, duplicates: 1 });
});

test("a forget that names nothing deletes nothing", async () => {
  const before = await exported();
  await expect(runcast("forget", "--yes")).rejects.toThrow("name a task, a workflow or a pattern");
  await expect(runcast("forget", "", "--workflow", "site", "--yes")).rejects.toThrow("task: ");
  await expect(runcast("forget", "--match", "*", "--yes")).rejects.toThrow('matches nothing in workflow "default"');
  await expect(system.post("/v1/forget", { workflow: "site", task: null })).rejects.toThrow("task: ");
  expect(await exported()).toEqual(before);
});

test("close ends a task, a run or the lost tasks, and an end that comes after all still counts", async () => {
  const start = (id: string, run: string, ageDays = 0, workflow = "dag") =>
    ({
      id,
      run,
      workflow,
      task: "load",
      status: "running",
      startedAt: new Date(Date.now() - ageDays * 86_400_000).toISOString(),
    }) as const;
  await client.publish([
    start("a", "monday"),
    start("b", "monday"),
    start("c", "monday"),
    start("d", "tuesday"),
    start("old", "past", 90),
    start("a", "monday", 0, "apart"),
  ]);
  expect((await runcast("close", "--workflow", "dag", "--id", "a")).stdout).toBe("Closed 1 running task.\n");
  expect((await runcast("close", "--workflow", "dag", "--run", "monday")).stdout).toBe(
    "Closed run monday, with 2 running tasks.\n",
  );
  expect(await client.admin.close({ workflow: "dag", lost: true })).toEqual({ tasks: 1 });
  expect((await client.overruns()).running).toBe(2);
  expect((await client.runs({ workflow: "dag" })).underWay.map(({ run }) => run)).toEqual(["tuesday"]);

  await expect(client.admin.close({ workflow: "dag", id: "a" })).rejects.toThrow("id: no such task is running");
  await expect(client.admin.close({ workflow: "dag", run: "friday" })).rejects.toThrow("run: there is no such run");
  await expect(client.admin.close({ workflow: "dag" })).rejects.toThrow("exactly one of");
  expect(await client.publish({ id: "a", workflow: "dag", task: "load", durationSeconds: 5 })).toMatchObject({
    accepted: 1,
  });
});

test("a workflow whose tasks have only started can be forgotten", async () => {
  expect(await client.admin.forget({ workflow: "apart" })).toMatchObject({ runs: 0, taskTypes: 1 });
  expect((await client.overruns({ workflow: "apart" })).running).toBe(0);
});
