// How long a large workflow's forecast takes, and how long it makes other callers wait.
import { ascending, sortedQuantile } from "@runcast/model";
import { runsOf, scatter } from "../support/runs.ts";
import { startUp } from "../support/system.ts";
import { judge, printTable, type Target, whole } from "./support/report.ts";
import { waitsDuring } from "./support/waits.ts";

const TASKS = 10_000;
const LANES = 1_000;
const TYPES = Array.from({ length: TASKS / LANES }, (_, stage) => `stage${stage}`);
/** A predictor that stalled would keep a caller waiting for all of the forecast. */
const MAX_WAIT_SHARE = 0.25;

const tasks = Array.from({ length: TASKS }, (_, at) => ({
  id: `t${at}`,
  task: TYPES[Math.floor(at / LANES)]!,
  parents: at < LANES ? [] : [`t${at - LANES}`],
  inputs: { bytes: Math.round(1e7 + 9e7 * scatter(at)) },
}));
const specification = {
  tasks: tasks.map(({ id, task, parents }) => ({ id, name: task, parents, inputFiles: [id] })),
  files: tasks.map(({ id, inputs }) => ({ id, sizeInBytes: inputs.bytes })),
};
const requests = { tasks: { tasks, slots: 200 }, wfformat: { wfformat: { workflow: { specification } }, slots: 200 } };

const system = await startUp();
try {
  const history = TYPES.flatMap((type) => runsOf(type, 0, 200));
  await system.send(history);
  await system.settle(history.length);
  await system.post("/v1/forecast", { tasks: tasks.slice(0, 2 * LANES) });
  const rows: string[][] = [];
  const targets: Target[] = [];
  for (const [format, request] of Object.entries(requests)) {
    const body = JSON.stringify(request);
    const startedAtMs = performance.now();
    const forecast = system.request("/v1/forecast", { method: "POST", body });
    const waits = await waitsDuring(forecast, () => system.post("/v1/predict", tasks[0]));
    const forecastMs = performance.now() - startedAtMs;
    if (!(await forecast).ok) throw new Error(await (await forecast).text());
    const [median, longest] = [0.5, 1].map((level) => Math.round(sortedQuantile(ascending(waits), level)));
    rows.push([format, ...[forecastMs, waits.length, median!, longest!].map(whole)]);
    targets.push({
      what: `${format}: longest wait, over the forecast`,
      value: longest! / forecastMs,
      atMost: MAX_WAIT_SHARE,
    });
  }
  printTable(["format", "forecast ms", "other calls", "median wait ms", "longest wait ms"], rows);
  judge(targets);
} finally {
  await system.stop();
}
