import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { joined, RAW_TASK, TRACE_ROWS, weblog } from "../../packages/importers/test/samples.ts";
import { eventually, RUNCAST, type System, startUp } from "../support/system.ts";
import { everythingKept, run, samplesOf } from "./support.ts";

const RULES = { RUNCAST_RULES: JSON.stringify({ rename: [{ match: "ALIGN", to: "align" }] }) };
let system: System;
let trace: string;

beforeAll(async () => {
  system = await startUp({ env: RULES });
  trace = join(system.dataDir, "trace.txt");
  writeFileSync(trace, joined(TRACE_ROWS));
});
afterAll(() => system?.stop());

const runcast = (...args: string[]) => run(process.execPath, [RUNCAST, ...args], { env: { ...process.env, ...RULES } });

/** As the plugin posts: with basic authentication. */
function post(message: object, token = system.token) {
  const headers = { authorization: `Basic ${btoa(`nextflow:${token}`)}`, "content-type": "application/json" };
  return fetch(`${system.http}/v1/nextflow?workflow=rnaseq`, {
    method: "POST",
    headers,
    body: JSON.stringify(message),
  });
}

test("a task seen in the weblog and in the trace counts once, under the same names", async () => {
  const started = { event: "started", runId: "session-1", metadata: { parameters: { key: "hunter2" } } };
  const receipts = [];
  for (const message of [started, ...["submitted", "started", "completed"].map((step) => weblog(`process_${step}`))]) {
    receipts.push(await (await post(message)).json());
  }
  expect(receipts).toMatchObject([0, 1, 1, 1].map((accepted) => ({ accepted })));

  const imported = () => runcast("import", trace, "--data", system.dataDir, "--workflow", "rnaseq");
  expect((await imported()).stdout).toBe("2 accepted, 1 already known, 0 rejected\n");
  expect((await imported()).stdout).toBe("0 accepted, 3 already known, 0 rejected\n");
  expect(await samplesOf(system, "rnaseq")).toEqual({ align: 1, REPORT: 1 });
});

test("nothing of a run stays running once it is complete", async () => {
  const running = async () => (await system.post("/v1/overruns", { workflow: "rnaseq" })).running;
  await post(weblog("process_started", { ...RAW_TASK, hash: "00/000009", start: Date.now() }));
  expect(await running()).toBe(1);
  await post({ event: "completed", runId: "session-1", metadata: { workflow: { success: false } } });
  await eventually("the run's end", async () => (await running()) === 0);
});

test("a batch keeps what the glue adds, and a bad message in it spoils no other", async () => {
  const runcast = {
    inputs: { bytes: 5 },
    ownLimits: { seconds: 7_200 },
    advice: { seconds: 600, mode: "on" },
    endReason: "memory",
  };
  const killed = { ...weblog("process_completed", { ...RAW_TASK, status: "FAILED", exit: 2 ** 31 - 1 }), runcast };
  const receipt = await system.post("/v1/nextflow/batch?workflow=batched", [{ event: 7 }, killed]);
  expect(receipt).toMatchObject({ accepted: 1, rejected: [{ index: 0 }] });
  await system.settle();
  const { decisions } = await system.post("/v1/decisions", { workflow: "batched" });
  expect(decisions).toMatchObject([{ ownLimits: runcast.ownLimits, advice: runcast.advice, endReason: "memory" }]);
});

test("a process's jobs on Slurm take the name that the system knows it by", async () => {
  await system.post("/v1/events", { id: "1", workflow: "cluster", task: "QC:FAST_QC", durationSeconds: 1 });
  const file = join(system.dataDir, "sacct.txt");
  writeFileSync(file, "JobID|JobName|State|Elapsed\n7|nf-QC_FAST_QC_(liver)|COMPLETED|00:00:09\n");
  await runcast("import", file, "--data", system.dataDir, "--workflow", "cluster");
  expect(await samplesOf(system, "cluster")).toEqual({ "QC:FAST_QC": 2 });
});

test("a bad message is refused by its field, and no secret is kept", async () => {
  expect((await post(weblog("process_completed"), "wrong")).status).toBe(401);
  const response = await post(weblog("process_completed", { ...RAW_TASK, realtime: "hunter2" }));
  expect([response.status, await response.json()]).toEqual([400, { error: "realtime: not a duration" }]);
  expect(everythingKept(system)).toContain("liver_L1");
  expect(everythingKept(system)).not.toContain("hunter2");
});

test("import names the line that the collector rejects, and stores the others", async () => {
  const file = join(system.dataDir, "runs.csv");
  writeFileSync(file, "task,startedAt,durationSeconds\nt,2026-03-14,1\nt,2999-03-14,1\n");
  await expect(runcast("import", file, "--data", system.dataDir)).rejects.toMatchObject({
    stdout: "1 accepted, 0 already known, 1 rejected\n",
    stderr: expect.stringMatching(/in the future .*line 3/),
  });
});

test("a converted trace replays with no further options", async () => {
  const events = join(system.dataDir, "events.jsonl");
  writeFileSync(events, (await runcast("convert", trace)).stdout);
  expect((await runcast("replay", events)).stderr).toContain("3 events");
});

test.for([
  [["--timezone", "UTC"], "--timezone says how to read the files of --history"],
  [["--rename", "a=b"], "--rename says how to read the files of --history"],
  [["--per-task", "--static"], "cannot be used with"],
  [["--ignore", "("], "Invalid regular expression"],
] as const)("config nextflow refuses %j", async ([options, message]) => {
  await expect(runcast("config", "nextflow", ...options)).rejects.toMatchObject({
    stderr: expect.stringContaining(message),
  });
});
