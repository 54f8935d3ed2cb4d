// What the questions about running tasks cost while very many run, and how long they make a prediction wait.
import type { TaskEventInput } from "@runcast/contract";
import { median } from "@runcast/model";
import { scatter } from "../support/runs.ts";
import { judge, printTable, sizesFromFlags, type Target, whole } from "./support/report.ts";
import { cpuSeconds, withStack } from "./support/stack.ts";
import { waitsDuring } from "./support/waits.ts";

const { tasks, runs, rounds } = sizesFromFlags({ tasks: 50_000, runs: 100, rounds: 5 });

const WORKFLOW = "pipeline";
const STAGES = 5;
const EARLIER = { runs: 6, samples: 20 };
const BATCH_EVENTS = 5_000;
const HOUR_MS = 3_600_000;
const MAX_CPU_SECONDS = 0.2;
const MAX_WAIT_MS = 50;

const nowMs = Date.now();

function taskOf(run: string, stage: number, sample: number, startedAtMs: number) {
  const names = {
    id: `${run}/${stage}/${sample}`,
    workflow: WORKFLOW,
    task: `stage${stage}`,
    run,
    subject: `S${sample}`,
  };
  return {
    ...names,
    inputs: { bytes: Math.round(1e7 + 9e7 * scatter(sample)) },
    startedAt: new Date(startedAtMs).toISOString(),
  };
}

const history = Array.from({ length: EARLIER.runs * EARLIER.samples * STAGES }, (_, at): TaskEventInput => {
  const [stage, sample, run] = [at % STAGES, Math.floor(at / STAGES), Math.floor(at / STAGES / EARLIER.samples)];
  const task = taskOf(`earlier-${run}`, stage, sample, nowMs - 24 * HOUR_MS * (EARLIER.runs - run) + stage * HOUR_MS);
  return { ...task, durationSeconds: (task.inputs.bytes / 5e4) * (0.9 + 0.2 * scatter(at + 0.5)) };
});

// Half are in one workflow run and the rest in many. They started within the last hour, so many are overdue.
const starts = Array.from({ length: tasks }, (_, at): TaskEventInput => {
  const run = at % 2 === 0 ? "large" : `small-${(at >> 1) % runs}`;
  return { ...taskOf(run, at % STAGES, at, nowMs - HOUR_MS * scatter(at + 0.25)), status: "running" };
});

await withStack({}, async ({ api, processes }) => {
  const [collector, predictor] = [api("collector"), api("predictor")];
  const send = async (events: TaskEventInput[]) => {
    for (let from = 0; from < events.length; from += BATCH_EVENTS)
      await collector.send(events.slice(from, from + BATCH_EVENTS));
    await predictor.settle(0, HOUR_MS);
  };
  // Those that start before there is any history have no prediction of their own, which takes another path.
  for (const events of [starts.slice(0, tasks >> 1), history, starts.slice(tasks >> 1)]) await send(events);

  const questions = {
    overview: () => predictor.get("/dashboard/overview"),
    overruns: () => predictor.post("/v1/overruns", {}),
    runs: () => predictor.post("/v1/runs", {}),
    forecast: () => predictor.post("/v1/forecast", { workflow: WORKFLOW, run: "large" }),
  };
  let ended = 0;
  /** Tasks end all the time in a busy system, so no answer can simply be repeated. */
  const moveOn = () =>
    send(
      starts.slice(ended, (ended += 2 * runs)).map((start) => ({ ...start, status: "succeeded", durationSeconds: 1 })),
    );

  const rows: string[][] = [];
  const targets: Target[] = [];
  for (const [name, ask] of Object.entries(questions)) {
    const [cpu, longestWaitsMs]: [number[], number[]] = [[], []];
    await ask();
    for (let round = 0; round < rounds; round++) {
      await moveOn();
      const before = cpuSeconds(processes.predictor);
      await ask();
      cpu.push(cpuSeconds(processes.predictor) - before);
      await moveOn();
      const waitsMs = await waitsDuring(ask(), () => predictor.post("/v1/predict", history[0]));
      longestWaitsMs.push(Math.max(...waitsMs));
    }
    const [cpuEach, waitMs] = [median(cpu), median(longestWaitsMs)];
    rows.push([name, whole(1000 * cpuEach), whole(waitMs)]);
    targets.push(
      { what: `${name}: CPU seconds`, value: cpuEach, atMost: MAX_CPU_SECONDS },
      { what: `${name}: a prediction's longest wait, ms`, value: waitMs, atMost: MAX_WAIT_MS },
    );
  }
  console.log(`${whole(tasks)} tasks started, in ${runs + 1} workflow runs.`);
  printTable(["question", "predictor's CPU ms", "longest wait ms"], rows);
  judge(targets);
});
