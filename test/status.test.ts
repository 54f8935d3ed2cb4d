import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "./support/cli.ts";
import { eventually, type System, startUp } from "./support/system.ts";

let system: System;
beforeAll(async () => {
  system = await startUp();
  const runs = Array.from({ length: 12 }, (_, n) => ({
    id: `${n}`,
    workflow: "w",
    task: "align",
    durationSeconds: 60 + n,
  }));
  await system.send([...runs, { id: "x", task: "red\u001b[31m", durationSeconds: 1 }, runs[0], { task: "no id" }]);
  await system.settle(13);
});
afterAll(() => system.stop());

test("status shows counts, models and rejects, and keeps names from driving the terminal", async () => {
  const { stdout } = await runCli(["status", "--data", system.dataDir]);
  expect(stdout).toContain("13 accepted, 1 repeated, 1 rejected");
  expect(stdout).toMatch(/^w +align +steady +v\d+ \S+ +12 +\d+\.\d% +1\.5%$/m);
  expect(stdout).toMatch(/^Over the latest \d+ runs, predictions are off by [\d.]+% of the duration/);
  expect(stdout).toMatch(/Rejected events, by reason:\n +1 × +id: /);
  expect(stdout).not.toContain("\u001b");
});

test("the system is found by RUNCAST_URL too", async () => {
  const env = { RUNCAST_URL: system.http, RUNCAST_TOKEN: system.token };
  const { stdout } = await runCli(["status", "--json", "--workflow", "w"], env);
  expect(JSON.parse(stdout)).toMatchObject({ events: { accepted: 13 }, tasks: [{ task: "align", samples: 12 }] });
});

test("a wrong token, a missing token and a wrong folder are each named", async () => {
  const env = { RUNCAST_URL: system.http, RUNCAST_TOKEN: "" };
  await expect(runCli(["status"], { ...env, RUNCAST_TOKEN: "wrong" })).rejects.toThrow("runcast: authorization");
  await expect(runCli(["status"], env)).rejects.toThrow("RUNCAST_TOKEN is not");
  await expect(runCli(["status", "--data", "nowhere"], env)).rejects.toThrow("nowhere/endpoints.json does not exist");
});

test("a long command under `runcast run` reports its start, and then its end", async () => {
  const accepted = async () => (await system.status()).events.accepted;
  const before = await accepted();
  const wrapper = runCli(["run", "--data", system.dataDir, "--task", "wait", "--", "cat"]);
  await eventually("the start event", async () => (await accepted()) === before + 1);
  wrapper.child.stdin!.end();
  expect((await wrapper).stderr).toBe("");
  await system.settle(before + 2);
  expect(await system.rpc("predict", { task: "wait" })).toMatchObject({ samples: 1 });
});
