import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RuncastClient } from "@runcast/client";
import type { RunForecast } from "@runcast/contract";
import { afterAll, beforeAll, expect, test } from "vitest";
import { endOf, historyOf, playRun, startOf } from "../../packages/planning/test/pipeline.ts";
import { runCli, savedLines } from "../support/cli.ts";
import { eventually, type System, startUp, temporaryFolder } from "../support/system.ts";

const history = historyOf(4);
let system: System;
const runcast = (...args: string[]) => runCli(args, { RUNCAST_DATA_DIR: system.dataDir });

/** A run that is half done at this moment: what it has reported, and the ends that are still to come. */
function halfWay(day: number) {
  const events = playRun(day);
  const thenMs = (startOf(events[0]) + endOf(events.at(-1))) / 2;
  const shiftMs = Date.now() - thenMs;
  const moved = (timeMs: number) => new Date(timeMs + shiftMs).toISOString();
  const reports = events
    .filter((event) => startOf(event) <= thenMs)
    .flatMap((event) => {
      const start = { ...event, status: "running", startedAt: moved(startOf(event)), finishedAt: undefined };
      return endOf(event) > thenMs
        ? [start]
        : [start, { ...start, status: "succeeded", finishedAt: moved(endOf(event)) }];
    });
  return { reports, endMs: endOf(events.at(-1)) + shiftMs };
}

const live = halfWay(9);
const request = { workflow: "w", run: "r9" };
const missOf = ({ finishAt }: Pick<RunForecast, "finishAt">) => Math.abs(Date.parse(finishAt!.p50) - live.endMs) / 1000;

beforeAll(async () => {
  system = await startUp();
  await system.send([...history, ...live.reports]);
  await system.settle();
});
afterAll(() => system.stop());

test("RPC, HTTP and the command line tell when a run under way will finish", async () => {
  const client = new RuncastClient({ http: system.http, token: system.token });
  const answers = [
    await system.rpc<RunForecast>("forecast", request),
    await client.forecast(request),
    JSON.parse((await runcast("forecast", "--workflow", "w", "--run", "r9", "--json")).stdout),
    JSON.parse((await runcast("forecast", "--history", savedLines([...history, ...live.reports]), "--json")).stdout),
  ];
  for (const answer of answers) {
    expect(answer).toMatchObject({ ...request, state: "running", earlierRuns: 4, tasks: { running: 4 } });
    expect(missOf(answer)).toBeLessThan(200);
  }
  expect((await runcast("forecast")).stdout).toMatch(/^Run +w\/r9 is running.*\nProgress +\d\d% of the work/);
  expect((await runcast("runs")).stdout).toMatch(/w +r9 +running .*\nw +r3 +succeeded/);
  expect((await client.timeline(request)).stages.at(-1)).toMatchObject({ task: "report", expected: 1 });
  await expect(runcast("forecast", "--run", "typo")).rejects.toThrow("default/typo is not known");
});

test("a deadline that will probably be missed shows in the metrics, also after a crash", async () => {
  const late = async () => (await system.metrics()).runcast_runs_likely_late;
  await runcast("deadline", "2h", "--workflow", "w");
  expect(await system.metrics()).toMatchObject({
    runcast_runs_with_deadline: 1,
    'runcast_deadline_chance{workflow="w"}': 1,
  });
  expect(await late()).toBe(0);

  await runcast("deadline", new Date(Date.now() + 60_000).toISOString(), "--workflow", "w", "--run", "r9");
  expect(await late()).toBe(1);
  await system.process.end("SIGKILL");
  system = await startUp({ dataDir: system.dataDir });
  await eventually("the late run", async () => (await late()) === 1);
  expect(missOf(await system.rpc<RunForecast>("forecast", request))).toBeLessThan(200);

  await runcast("deadline", "none", "--workflow", "w", "--run", "r9");
  expect(await late()).toBe(0);
  await expect(runcast("deadline", "2h", "--workflow", "typo")).rejects.toThrow("workflow: has had no workflow run");
});

test.each([
  ["succeeded", 0, 10],
  ["failed", 1, 11],
])("`watch` follows a run until the engine says that it %s, and exits with %d", async (status, exitCode, day) => {
  const { reports } = halfWay(day);
  await system.send(reports);
  const watching = runcast("watch", "--workflow", "w", "--run", `r${day}`, "--every", "0.1");
  const ending = watching.catch((error) => error);
  let shown = "";
  watching.child.stderr!.on("data", (text) => (shown += text));
  await eventually("the progress", () => /\d\d% done; time left \d+m \d\ds \(90% between/.test(shown));
  const span = { startedAt: reports[0].startedAt, finishedAt: new Date().toISOString() };
  await system.send({ id: `dag${day}`, workflow: "w", run: `r${day}`, task: "dag", wholeRun: true, status, ...span });
  expect((await ending).stdout).toContain(`w/r${day} ${status} at`);
  expect(watching.child.exitCode).toBe(exitCode);
});

test("`watch` does not exit with 0 on a guess about a first run", async () => {
  await system.send(playRun(0).map((event) => ({ ...event, workflow: "first" })));
  const ending = runcast("watch", "--workflow", "first", "--run", "r0");
  expect((await ending.catch((error) => error)).stdout).toContain("it is not known whether the run is complete");
  expect(ending.child.exitCode).toBe(1);
});

test("Nextflow's weblog starts a run, queues its tasks, fails it, resumes it and ends it", async () => {
  const beganMs = Date.now() - 7_200_000;
  const message = (event: string, minute: number, more = {}) => {
    return { event, runId: "nf", utcTime: new Date(beganMs + 60_000 * minute).toISOString(), ...more };
  };
  const task = (event: string, hash: string, minute: number, trace = {}) => {
    const submit = beganMs + 60_000 * minute;
    return message(event, minute, { trace: { hash, process: "ALIGN", tag: hash.slice(0, 2), submit, ...trace } });
  };
  const end = (hash: string, minute: number, status: string) => {
    const start = beganMs + 60_000 * minute;
    return task("process_completed", hash, minute, {
      status,
      exit: status === "FAILED" ? 1 : 0,
      start,
      complete: start + 9_000,
      realtime: 9_000,
    });
  };
  const completed = (minute: number, workflow: object) => message("completed", minute, { metadata: { workflow } });
  const after = async (...messages: object[]) => {
    await system.post("/v1/nextflow/batch?workflow=weblog", messages);
    await system.settle();
    return system.post("/v1/timeline", { workflow: "weblog", run: "nf" });
  };

  const submitted = ["aa/000001", "bb/000001", "cc/000001"].map((hash) =>
    task("process_submitted", hash, 1, { status: "SUBMITTED" }),
  );
  expect(await after(message("started", 0), ...submitted)).toMatchObject({ state: "running", tasks: { queued: 3 } });
  const failing = [
    task("process_started", "bb/000001", 1, { start: beganMs + 61_000 }),
    end("aa/000001", 1, "FAILED"),
    task("process_completed", "cc/000001", 1, { status: "ABORTED", start: 0, complete: beganMs + 70_000 }),
  ];
  expect(await after(...failing, completed(2, { success: false }))).toMatchObject({
    outcome: "failed",
    endedBy: "engine",
    failure: { task: "ALIGN", subject: "aa" },
    stages: [{ failed: 1, interrupted: 1, cancelled: 1, queued: 0 }],
  });
  expect((await after(message("started", 60))).state).toBe("running");
  expect((await after(completed(61, { success: false, cancelled: true }))).outcome).toBe("cancelled");
  const resumed = await after(
    message("started", 70),
    end("aa/000002", 71, "COMPLETED"),
    completed(72, { success: true }),
  );
  expect([resumed.outcome, resumed.failure]).toEqual(["succeeded", undefined]);
});

test("`replay` writes each run's time left at every tick, from the past alone", async () => {
  const replayed = async (events: object[]) => {
    const output = join(temporaryFolder(), "finish.jsonl");
    const { stdout } = await runcast(
      "replay",
      savedLines(events),
      "--finish-times",
      output,
      "--every",
      "300",
      "--json",
    );
    const lines = readFileSync(output, "utf8").trim().split("\n");
    return { lines: lines.map((line) => JSON.parse(line)), score: JSON.parse(stdout).finishTimes };
  };
  const { lines, score } = await replayed([...history, ...playRun(4, { slowness: () => 2 })]);
  expect(lines[0]).toEqual({ workflow: "w", run: "r0", at: "2026-03-01T00:05:00.000Z", remainingSeconds: null });
  expect(lines.length).toBeLessThan(60);
  expect(score.runs).toBe(4);
  expect(score.error).toBeLessThan(score.lastRunError / 2);
  const earlier = await replayed(history);
  expect(lines.slice(0, earlier.lines.length)).toEqual(earlier.lines);
});
