import type { ModelRecord, Prediction, TaskEvent } from "@runcast/contract";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { runsOf } from "../support/runs.ts";
import { type System, startUp } from "../support/system.ts";

let system: System;
beforeAll(async () => {
  system = await startUp();
});
afterAll(() => system.stop());

async function runcast(...args: string[]): Promise<string> {
  return (await runCli([...args, "--data", system.dataDir])).stdout;
}
async function learn(events: unknown[]): Promise<void> {
  expect((await system.send(events)).accepted).toBe(events.length);
  await system.settle();
}
const predict = (task: string) => system.rpc<Prediction>("predict", { task, inputs: { bytes: 5e7 } });
const recordOf = (task: string) => system.get<ModelRecord>(`/v1/models?task=${task}`);
const exported = async (...args: string[]) =>
  (await runcast("export", ...args))
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line) as TaskEvent);

test("a rollback holds through growth, drift and a crash, until retrain", async () => {
  await learn(runsOf("align", 0, 30));
  const { serving: good } = await recordOf("align");
  expect(await runcast("retrain", "align")).toContain(`Serving v${good! + 1} `);

  expect(await runcast("rollback", "align")).toMatch(new RegExp(`Serving v${good} .*held`, "s"));
  expect((await predict("align")).model?.version).toBe(good);

  await learn(runsOf("align", 30, 30, 3));
  await system.process.end("SIGKILL");
  system = await startUp({ dataDir: system.dataDir });
  await system.settle();
  expect((await predict("align")).model?.version).toBe(good);
  expect(await runcast("models", "align")).toContain("It is held");

  await runcast("retrain", "align");
  await system.settle();
  const { model, seconds } = await predict("align");
  expect(model?.version).toBe(good! + 2);
  expect(seconds).toBeGreaterThan(150);

  await learn(runsOf("align", 60, 30, 3));
  const { changes, held } = await recordOf("align");
  expect(held).toBe(false);
  expect(changes.map(({ reason }) => reason).join()).toMatch(/(growth|backlog),manual,rollback,manual,(growth|drift)/);
});

test("a rollback reaches the kept versions and no others", async () => {
  await learn(runsOf("trim", 0, 6));
  await expect(system.post("/v1/rollback", { task: "trim" })).rejects.toThrow("none before 1 is kept");
  for (let version = 2; version <= 5; version++) {
    await system.post("/v1/retrain", { task: "trim" });
    await system.settle();
  }
  await expect(runcast("rollback", "trim", "--to", "1")).rejects.toThrow("1 is not kept; there are 2, 3, 4, 5");
  await runcast("rollback", "trim", "--to", "v2");
  expect(await predict("trim")).toMatchObject({ basis: "model", model: { version: 2 } });
});

test("forget deletes one task type, hold included, and lets its corrected runs in again", async () => {
  await expect(runcast("forget", "trim")).rejects.toThrow("--yes goes ahead");
  const saved = await exported("trim");
  expect(await runcast("forget", "trim", "--yes")).toContain("6 retained runs");
  expect((await predict("trim")).basis).toBe("none");
  expect((await predict("align")).basis).toBe("model");
  expect(await system.send(runsOf("align", 0, 1))).toMatchObject({ duplicates: 1 });

  await learn(saved.map((event) => ({ ...event, durationSeconds: 7 })));
  expect(await predict("trim")).toMatchObject({ basis: "model", samples: 6, seconds: expect.closeTo(7, 1) });
});

test("export gives back every event, across pages, in order of time", async () => {
  const workflow = "a&b=__proto__ /é";
  const events = runsOf("x", 0, 600).map((event, index) => ({
    ...event,
    workflow,
    task: index % 10 === 0 ? "rare" : "common",
    // Failures are stored apart, and train nothing.
    status: index % 200 === 0 ? "succeeded" : "failed",
  }));
  await learn(events.toReversed());
  expect(await exported("--workflow", workflow)).toEqual(events);
  expect(await exported("rare")).toHaveLength(60);
  expect(await exported()).toHaveLength(600 + 90 + 6);
});

test("mistakes are named, and change nothing", async () => {
  await expect(runcast("export", "algin")).rejects.toThrow('task: there is no "algin"');
  await expect(system.post("/v1/forget", { task: "align", workflow: "w" })).rejects.toThrow(
    /not in .*w.*, but in .*default/,
  );
  await expect(system.post("/v1/forget", { task: "align", wrkflow: "w" })).rejects.toThrow("wrkflow");
  await learn(runsOf("young", 0, 2));
  await expect(system.post("/v1/retrain", { task: "young" })).rejects.toThrow("needs 5 succeeded runs, and it has 2");
  await expect(system.post("/v1/rollback", { task: "young" })).rejects.toThrow("has no model yet");
  expect((await predict("align")).samples).toBe(90);
});
