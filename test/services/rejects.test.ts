import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { type System, startUp } from "../support/system.ts";

let system: System;
beforeAll(async () => {
  system = await startUp();
});
afterAll(() => system.stop());

const undated = (workflow: string, id: string) => ({ id, workflow, task: "align" });

test("rejects name their event, and a flood of one kind pushes out no other", async () => {
  await system.send([{ id: "nameless", durationSeconds: 1 }, undated("quiet", "once")]);
  for (const batch of [0, 1, 2]) {
    await system.send(Array.from({ length: 700 }, (_, index) => undated("noisy", `${batch}/${index}`)));
  }
  const { events, rejectGroups, recentRejects } = await system.status();
  expect(events.rejected).toBe(2_102);
  expect(rejectGroups).toMatchObject([
    { reason: expect.stringContaining("durationSeconds: "), count: 2_101 },
    { reason: expect.stringContaining("task: "), count: 1, examples: [{ id: "nameless", workflow: "default" }] },
  ]);
  expect(recentRejects).toHaveLength(12);
  expect(recentRejects[0]).toMatchObject({ source: "POST /v1/events", ...undated("noisy", "2/699") });
  expect(rejectGroups[0]!.examples.at(-1)).toMatchObject(undated("quiet", "once"));

  const { stdout } = await runCli(["status", "--data", system.dataDir]);
  expect(stdout).toMatch(/2101 × {2}durationSeconds: .*id 2\/699, task align, workflow noisy/);
});

test("a body that is not JSON is counted where events were expected, and nothing of it is kept", async () => {
  const before = (await system.status()).events.rejected;
  for (const path of ["/v1/events", "/api/v1/lineage", "/v1/predict"]) {
    expect((await system.request(path, { method: "POST", body: "password=hunter2" })).status).toBe(400);
  }
  const status = await system.status();
  expect(status.events.rejected).toBe(before + 2);
  expect(status.rejectGroups[0]).toMatchObject({
    reason: expect.stringContaining("body: is not valid JSON"),
    count: 2,
    examples: [{ source: "POST /api/v1/lineage" }, { source: "POST /v1/events" }],
  });
  expect((await system.metrics())['runcast_events_total{outcome="rejected"}']).toBe(before + 2);
  expect(JSON.stringify(status) + system.process.output).not.toContain("hunter2");
});
