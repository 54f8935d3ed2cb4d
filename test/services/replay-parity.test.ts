import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Prediction } from "@runcast/contract";
import { expect, onTestFinished, test } from "vitest";
import { runsOf } from "../support/runs.ts";
import { RUNCAST, startUp } from "../support/system.ts";

/** Pairs of a task and its child on two hosts. The first task turns three times slower partway. */
const events = [...runsOf("align", 0, 35), ...runsOf("align", 35, 10, 3)].flatMap((run, index) => {
  const parent = { ...run, run: `run-${index}`, machine: { host: `node-${index % 2}` } };
  const startedAt = new Date(Date.parse(run.startedAt!) + 600_000).toISOString();
  const child = { id: `sort-${index}`, task: "sort", inputs: {}, parents: [run.id], startedAt };
  return [parent, { ...parent, ...child, durationSeconds: run.durationSeconds! / 4 }];
});

test("the live services predict what replay predicts, also across a restart", async () => {
  let system = await startUp();
  onTestFinished(() => system.stop());
  const live: Prediction[] = [];
  for (const event of events) {
    if (live.length === 50) {
      await system.process.end();
      system = await startUp({ dataDir: system.dataDir });
    }
    live.push(await system.post("/v1/predict", event));
    await system.send(event);
    await system.settle();
  }
  expect((await system.metrics())['runcast_retrains_total{reason="drift"}']).toBeGreaterThan(0);

  const [history, output] = [join(system.dataDir, "history.jsonl"), join(system.dataDir, "predictions.jsonl")];
  writeFileSync(history, events.map((event) => JSON.stringify(event)).join("\n"));
  execFileSync(process.execPath, [RUNCAST, "replay", history, "--predictions", output], { stdio: "pipe" });
  const replayed = readFileSync(output, "utf8").trim().split("\n");
  expect(live).toEqual(replayed.map((line) => JSON.parse(line)));
});
