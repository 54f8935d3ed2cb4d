import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Prediction } from "@runcast/contract";
import { expect, onTestFinished, test } from "vitest";
import { parseLines, savedLines } from "../support/cli.ts";
import { runsOf, scatter } from "../support/runs.ts";
import { RUNCAST, startUp, temporaryFolder } from "../support/system.ts";

const runcast = (...args: string[]) =>
  execFileSync(process.execPath, [RUNCAST, ...args], { encoding: "utf8", stdio: "pipe" });

/**
 * Workflow runs of a task and its child, on two machine types. Each task outlasts the start of the next run. In `rna`
 * the first task turns three times slower partway. `dna` starts later, and so borrows from its namesakes at first.
 */
const events = [
  ["rna", [...runsOf("align", 0, 28), ...runsOf("align", 28, 10, 3)]],
  ["dna", runsOf("align", 20, 12, 2)],
].flatMap(([workflow, runs], offset) =>
  runs.flatMap((run, index) => {
    const startMs = Date.parse(run.startedAt) + 7_000 * offset;
    const durationSeconds = Math.round(30 * run.durationSeconds * (index % 2 ? 1.2 : 1));
    const shared = { workflow, run: `run-${index}`, machine: { type: `m${index % 2}` } };
    const parent = { ...run, ...shared, startedAt: new Date(startMs).toISOString(), durationSeconds };
    const childStartMs = startMs + 1000 * durationSeconds + 500;
    const child = {
      ...shared,
      id: `sort-${index}`,
      task: "sort",
      parents: [run.id],
      startedAt: new Date(childStartMs).toISOString(),
    };
    return [parent, { ...child, durationSeconds: (durationSeconds / 4) * (1 + 0.02 * scatter(index)) }];
  }),
);

test("the live services predict what replay predicts, also across a restart", async () => {
  let system = await startUp();
  onTestFinished(() => system.stop());
  const steps = events
    .flatMap((event) => [
      { event, isStart: true, atMs: Date.parse(event.startedAt) },
      { event, isStart: false, atMs: Date.parse(event.startedAt) + 1000 * event.durationSeconds },
    ])
    .sort((a, b) => a.atMs - b.atMs);
  const live: Prediction[] = [];
  for (const [index, { event, isStart }] of steps.entries()) {
    if (index === 100) {
      const running = steps.slice(0, index).reduce((count, step) => count + (step.isStart ? 1 : -1), 0);
      expect(running).toBeGreaterThan(1);
      await system.process.end();
      system = await startUp({ dataDir: system.dataDir });
    }
    const { durationSeconds: _seconds, ...spec } = event;
    if (isStart) live.push(await system.post("/v1/predict", spec));
    await system.send(isStart ? { ...spec, status: "running" } : event);
    await system.settle();
  }
  expect((await system.metrics())['runcast_retrains_total{reason="drift"}']).toBeGreaterThan(0);
  expect(live.some(({ basis }) => basis === "similar")).toBe(true);

  const output = savedLines([]);
  runcast("replay", savedLines(events), "--predictions", output);
  expect(live).toEqual(parseLines(readFileSync(output, "utf8")));
});

test("an imported history answers as it does on the command line, and one imported child first does as well", async () => {
  const system = await startUp();
  onTestFinished(() => system.stop());
  const history = events.slice(0, -1);
  const requests = savedLines(
    [events.at(-1), events[10], events[11]].map(({ durationSeconds: _seconds, ...spec }) => spec),
  );
  const offline = parseLines(runcast("predict", "--history", savedLines(history.toReversed()), "--requests", requests));
  const backwards = history.map((event) => ({ ...event, workflow: `${event.workflow}-backwards` }));
  runcast("import", savedLines(history), "--data", system.dataDir);
  await system.settle();
  const served = parseLines(runcast("predict", "--requests", requests, "--data", system.dataDir));
  expect(served.map(({ quantiles }) => quantiles)).toEqual(offline.map(({ quantiles }) => quantiles));

  for (const task of ["sort", "align"]) {
    runcast("import", savedLines(backwards.filter((event) => event.task === task)), "--data", system.dataDir);
    await system.settle();
  }
  const { durationSeconds, ...last } = { ...events.at(-1), workflow: "dna-backwards" };
  expect((await system.post("/v1/predict", last)).seconds / durationSeconds).toBeCloseTo(1, 1);
});

test("replay gives the same output on any number of threads", () => {
  const history = ["a", "b", "c", "d"].flatMap((task) => runsOf(task, 0, 150));
  const script = `import { replay } from ${JSON.stringify(join(RUNCAST, "../library.js"))};
    const events = ${JSON.stringify(history)};
    for (const threads of [1, 3]) {
      const predictions = [];
      console.log(JSON.stringify([replay(events, { threads, onPrediction: (each) => predictions.push(each) }), predictions]));
    }`;
  const path = join(temporaryFolder(), "threads.mjs");
  writeFileSync(path, script);
  const [alone, shared] = parseLines(execFileSync(process.execPath, [path], { encoding: "utf8" }));
  expect(alone[0].trainings.growth).toBeGreaterThan(60);
  expect(shared).toEqual(alone);
});
