import { RuncastClient } from "@runcast/client";
import type { TaskEvent, Wait } from "@runcast/contract";
import { QueueReplica, recordJobs } from "@runcast/store";
import { fitWaitModel, isTrainingDue, jobFrom, Queues, replayWaits, reportOf } from "@runcast/waits";
import { afterAll, beforeAll, expect, test } from "vitest";
import { at, clusterLog, job, queued } from "../../packages/waits/test/cluster-log.ts";
import { type System, startUp, withStore } from "../support/system.ts";

let system: System;
beforeAll(async () => void (system = await startUp()));
afterAll(() => system.stop());

const MAIN = { cluster: "hpc", partition: "main" };
const wait = (request: object) => system.rpc<Wait>("wait", request);

/** What a scheduler would send as things happen. */
function liveEvents(log: TaskEvent[]): TaskEvent[] {
  const timeOf = (event: TaskEvent) => (event.finishedAt ?? event.startedAt ?? event.submittedAt)!;
  const running = (event: TaskEvent): TaskEvent => ({
    ...queued(event),
    status: "running",
    startedAt: event.startedAt,
  });
  return [...log.map(queued), ...log.map(running), ...log].sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
}

test("the services answer as replay does, from a model that the trainer fitted, also after a crash", async () => {
  const events = liveEvents(clusterLog(110, Date.now() - 86_400_000)).slice(0, -30);
  // Replay trains in no time, so the trainer is waited for wherever training falls due.
  const mirror = new Queues();
  let sent = 0;
  for (const [index, event] of events.entries()) {
    mirror.set(jobFrom([reportOf(event, Infinity)]));
    const cluster = mirror.clusters.get("hpc")!;
    const isDue = isTrainingDue(cluster, mirror.models.get("hpc"));
    if (isDue) mirror.models.set("hpc", fitWaitModel(cluster));
    if (!isDue && index < events.length - 1) continue;
    await system.send(events.slice(sent, (sent = index + 1)));
    await system.settle();
  }

  const expectAsReplay = async (ask: (request: object) => Promise<Wait>) => {
    const next = queued(job("next", 0, 0, { workflow: "lab1", queue: { ...MAIN, partition: "spare" } }));
    const live = await ask(next);
    const answers: Wait[] = [];
    replayWaits([...events, { ...next, submittedAt: live.at }], (answer) => answers.push(answer));
    expect(live).toEqual(answers.at(-1));
    expect(live.basis).toBe("model");
    // A job that waits already, which replay never asks about again.
    const { workflow, id } = mirror.clusters.get("hpc")!.waiting.at(-1)!;
    const left = await ask({ workflow, id });
    expect(left).toEqual(mirror.answer({ workflow, id }, Date.parse(left.at)));
    expect(left.jobsAhead).toBeGreaterThan(0);
  };
  await expectAsReplay(wait);
  await system.process.end("SIGKILL");
  system = await startUp({ dataDir: system.dataDir });
  await expectAsReplay((request) => new RuncastClient({ http: system.http, token: system.token }).wait(request));
  expect((await system.get<{ tasks: object[] }>("/v1/tasks")).tasks).toHaveLength(3);
});

test("a start or an end needs only the id of the task that was queued", async () => {
  const task = { workflow: "terse", task: "t" };
  const ago = (seconds: number) => at(-seconds, Date.now());
  const submittedAt = ago(100);
  await system.send(["a", "b"].map((id) => ({ ...task, id, status: "queued", submittedAt })));
  expect(await wait(task)).toMatchObject({ waitSeconds: null, jobsAhead: 2 });
  await system.send({ ...task, id: "a", status: "running", startedAt: at(90, Date.parse(submittedAt)) });
  await system.send({ ...task, id: "b", status: "cancelled", finishedAt: at(20, Date.parse(submittedAt)) });
  expect(await system.post("/v1/wait", [task, { ...task, id: "a" }])).toMatchObject([
    { waitSeconds: 90, basis: "history", jobsAhead: 0 },
    { waitSeconds: 0, basis: "started" },
  ]);
  await expect(wait({ queue: { partition: 7 } })).rejects.toThrow("queue.partition");
});

test("a forgotten workflow leaves the queues, and the models are fitted again without it", async () => {
  await system.post("/v1/forget", { workflow: "lab0" });
  await system.settle();
  expect((await wait({ workflow: "lab0", id: "job0" })).queue).toEqual({ cluster: "default", partition: "(lab0)" });
  expect((await wait({ workflow: "lab1", id: "job1" })).basis).toBe("started");
  expect((await wait({ queue: { ...MAIN, partition: "spare" } })).basis).toBe("model");
});

test("Redis keeps only the latest jobs, and ended ones never push out those that wait", () =>
  withStore(system.redis, async (store) => {
    const fromMs = Date.now() - 60_000;
    const timed = (id: string, second: number) =>
      job(id, 0, 0, { submittedAt: at(second, fromMs), startedAt: at(9, fromMs), finishedAt: at(50 + second, fromMs) });
    const events = [queued(timed("waits", 1)), timed("newest", 4), timed("oldest", 2), timed("newer", 3)];
    await recordJobs(store, events, { maxOpen: 1, maxEnded: 2 });
    const replica = new QueueReplica(store);
    await replica.catchUp();
    expect([...replica.queues.jobs()].map(({ id }) => id).sort()).toEqual(["newer", "newest", "waits"]);
  }));
