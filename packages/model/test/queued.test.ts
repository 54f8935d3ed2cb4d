import { eventSchema, type TaskEventInput } from "@runcast/contract";
import { expect, test } from "vitest";
import { DEFAULT_SETTINGS, Engine, Knowledge } from "../src/index.ts";

test("a task is queued until it starts or ends, teaches nothing meanwhile, and outlasts a checkpoint", () => {
  const engine = new Engine(DEFAULT_SETTINGS);
  const send = (id: string, status: TaskEventInput["status"], run = "r1") =>
    engine.learn(eventSchema.parse({ id, task: "align", run, status }), 1e12);
  for (const id of ["waits", "starts", "is-cancelled"]) send(id, "queued");
  send("elsewhere", "queued", "r2");
  expect(engine.knowledge.tasks()).toEqual([]);

  send("starts", "running");
  send("starts", "queued");
  send("is-cancelled", "cancelled");
  const restored = Knowledge.restore(DEFAULT_SETTINGS, engine.knowledge.snapshot());
  expect(restored.underWay("default", "r1")).toMatchObject({
    queued: [{ event: { id: "waits" }, submittedAtMs: 1e12 }],
    running: [{ event: { id: "starts" } }],
  });

  restored.apply({ kind: "closed", workflow: "default", run: "r1", atMs: 1e12 });
  expect(restored.underWay("default")).toMatchObject({ queued: [{ event: { id: "elsewhere" } }], running: [] });
});
