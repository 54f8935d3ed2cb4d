import { type TaskEvent, type Wait, waitRequestSchema } from "@runcast/contract";
import { groupBy, mean } from "@runcast/model";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fitWaitModel, jobFrom, keyOf, Queues, replayWaits, reportOf, WaitModel } from "../src/index.ts";
import { at, clusterLog, job, queued, START_MS, waitOf } from "./cluster-log.ts";

const MAIN = { cluster: "hpc", partition: "main" };
const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, at) => make(at));
const errorOf = (said: number, actual: number) => Math.abs(Math.log((60 + said) / (60 + actual)));

function queuesOf(events: TaskEvent[], { trained = false } = {}): Queues {
  const queues = new Queues();
  for (const own of groupBy(events, keyOf).values()) queues.set(jobFrom(own.map((each) => reportOf(each, Infinity))));
  if (trained) queues.models.set("hpc", fitWaitModel(queues.clusters.get("hpc")!));
  return queues;
}

const ask = (queues: Queues, seconds: number, request: object = { queue: MAIN }) =>
  queues.answer(waitRequestSchema.parse({ workflow: "lab", ...request }), START_MS + 1000 * seconds);

function replayed(events: TaskEvent[]): Map<string, Wait> {
  const answers = new Map<string, Wait>();
  replayWaits(events, (answer) => answers.set(answer.id!, answer));
  return answers;
}

describe("on a busy cluster", () => {
  const log = clusterLog(600);
  const answers = replayed(log);

  test("the median beats the user's last known wait, and about 95% start by p95", () => {
    const scored = log.slice(250);
    const lastWait = (event: TaskEvent) =>
      waitOf(log.findLast((other) => other.workflow === event.workflow && other.startedAt! < event.submittedAt!)!);
    const ours = mean(scored.map((event) => errorOf(answers.get(event.id)!.waitSeconds!, waitOf(event))));
    expect(ours).toBeLessThan(0.3 * mean(scored.map((event) => errorOf(lastWait(event), waitOf(event)))));
    const kept = mean(scored.map((event) => Number(waitOf(event) <= answers.get(event.id)!.quantiles!.p95)));
    expect(kept).toBeGreaterThan(0.9);
  });

  test("no answer depends on the future, or on the order of the file", () => {
    const cut = log[200]!.submittedAt!;
    const later = (time: string) => (time >= cut ? at(86_400, Date.parse(time)) : time);
    const changed = log
      .slice(0, 230)
      .map((event) => ({ ...event, startedAt: later(event.startedAt!), finishedAt: later(event.finishedAt!) }));
    const again = replayed(changed.reverse());
    for (const { id } of log.slice(0, 201)) expect(again.get(id)).toEqual(answers.get(id));
    expect(again.get("job229")).not.toEqual(answers.get("job229"));
  });

  test("a job that has waited a while is answered from the queue as it stands", () => {
    const { models } = queuesOf(log.slice(0, 450), { trained: true });
    const ageSeconds = 900;
    const waiting = log.slice(450).filter((event, at) => at % 3 === 0 && waitOf(event) > ageSeconds);
    const errors = waiting.map((event) => {
      const now = at(ageSeconds, Date.parse(event.submittedAt!));
      const known = log
        .filter(({ submittedAt }) => submittedAt! <= now)
        .map((each) => (each.startedAt! > now ? queued(each) : each))
        .map((each): TaskEvent => (each.finishedAt! > now ? { ...each, status: "running" } : each));
      const queues = queuesOf(known);
      queues.models.set("hpc", models.get("hpc")!);
      return errorOf(queues.answer(event, Date.parse(now)).waitSeconds!, waitOf(event) - ageSeconds);
    });
    const asLongAgain = waiting.map((event) => errorOf(ageSeconds, waitOf(event) - ageSeconds));
    expect(waiting.length).toBeGreaterThan(10);
    expect(mean(errors)).toBeLessThan(0.5 * mean(asLongAgain));
  });

  test("a stored model answers as it did, and the list has each partition's wait and score", () => {
    const queues = queuesOf(log.slice(0, 200), { trained: true });
    const nowMs = queues.clusters.get("hpc")!.latestMs;
    const list = queues.list(nowMs);
    expect(list.queues).toMatchObject([
      { ...MAIN, waiting: 0, typicalJob: { cpus: 4, limitSeconds: 3_600 }, score: { jobs: expect.any(Number) } },
      { partition: "spare", quantiles: { p50: 1 } },
    ]);
    queues.models.set("hpc", WaitModel.load(queues.models.get("hpc")!.save()));
    expect(queues.list(nowMs)).toEqual(list);
  });
});

describe("what it has not seen", () => {
  const idle = times(100, (index) => job(`idle${index}`, 100 * index, 2));

  test("an unknown cluster or partition has no answer", () => {
    const queues = queuesOf(idle, { trained: true });
    expect(ask(queues, 10_000)).toMatchObject({ waitSeconds: 2, basis: "model" });
    for (const queue of [{ cluster: "other" }, { cluster: "hpc", partition: "gpu" }])
      expect(ask(queues, 10_000, { queue })).toMatchObject({ waitSeconds: null, basis: "none" });
  });

  test("a jam in a queue that was always empty is not answered from the quiet past", () => {
    const queues = queuesOf(idle, { trained: true });
    for (const event of times(5, (index) => queued(job(`stuck${index}`, 10_100 + index, 0))))
      queues.set(jobFrom([reportOf(event, Infinity)]));
    const answer = ask(queues, 10_100 + 7_200, { task: "align" });
    expect(answer).toMatchObject({ waitSeconds: 7_200, basis: "history", jobsAhead: 5 });
  });

  test("a queue that grows faster than it drains is not judged by how briefly its last jobs have waited", () => {
    // One job is submitted every 10 s and one starts every 40 s, while another user's start at once.
    const burst = times(240, (index) => job(`burst${index}`, 10 * index, 30 * index));
    const others = times(120, (index) => job(`other${index}`, 20 * index, 1, { inputs: { user: "u2", cpus: 1 } }));
    const now = burst.at(-1)!.submittedAt!;
    const known = [...burst, ...others].map((event) => (event.startedAt! > now ? queued(event) : event));
    const { waitSeconds } = ask(queuesOf(known, { trained: true }), 2_400, job("next", 0, 0));
    expect(waitSeconds).toBeGreaterThan(0.8 * 7_200);
    expect(waitSeconds).toBeLessThan(1.2 * 7_200);
  });

  test("one user's stuck job is no jam while others pass it", () => {
    const stuck = queued(job("stuck", 0, 0, { inputs: { user: "over quota", cpus: 4 } }));
    const queues = queuesOf(idle, { trained: true });
    queues.set(jobFrom([reportOf(stuck, Infinity)]));
    expect(ask(queues, 10_000, { task: "align" })).toMatchObject({ waitSeconds: 2, basis: "model", jobsAhead: 1 });
  });

  test("a queue that has not been heard of for days says so", () => {
    expect(ask(queuesOf(idle), 3 * 86_400).warnings).toEqual([`stale-queue: last heard of at ${at(9_962)}`]);
  });

  test("jobs whose engine died are dropped once a like job has overtaken them", () => {
    const ghosts = times(50, (index) => queued(job(`ghost${index}`, index, 0)));
    const queues = queuesOf([...ghosts, ...idle], { trained: true });
    expect(ask(queues, 10_000, { task: "align" })).toMatchObject({ jobsAhead: 0, waitSeconds: 2 });
  });
});

describe("naming a queue", () => {
  const before = job("before", 0, 30);

  test("all workflows share a partition, whether `queue` or an input names it", () => {
    const named = { queue: undefined, inputs: { partition: "main" } };
    const queues = queuesOf([job("a", 0, 30, named), queued(job("b", 100, 0, { ...named, workflow: "other" }))]);
    expect(ask(queues, 110, { workflow: "third", queue: { partition: "main" } })).toMatchObject({
      waitSeconds: 30,
      jobsAhead: 1,
      queue: { cluster: "default", partition: "main" },
    });
  });

  test("tasks that name no queue have one for their workflow alone", () => {
    const queues = queuesOf([job("a", 0, 30, { queue: undefined })]);
    expect(ask(queues, 100, { task: "new" }).waitSeconds).toBe(30);
    expect(ask(queues, 100, { workflow: "other" }).waitSeconds).toBeNull();
  });

  test("a request that names none goes where its task type last went", () => {
    const gpu = job("b", 10, 600, { task: "fold", queue: { cluster: "hpc", partition: "gpu" } });
    const queues = queuesOf([before, gpu]);
    expect(["align", "fold"].map((task) => ask(queues, 700, { task }).waitSeconds)).toEqual([30, 600]);
  });

  test("a job that an engine and the scheduler both report counts once, in any order, and a requeue counts again", () => {
    const queue = { ...MAIN, jobId: "77" };
    const reports = [
      queued(job("engine", 100, 0, { queue })),
      queued(job("squeue", 101, 0, { workflow: "site", queue })),
      job("sacct", 101, 50, { workflow: "site", queue }),
      queued(job("requeued", 400, 0, { workflow: "site", queue })),
    ];
    expect(ask(queuesOf([before, ...reports.slice(0, 2)]), 120).jobsAhead).toBe(1);
    expect(ask(queuesOf(reports.slice(0, 3)), 300, { id: "engine" })).toMatchObject({
      basis: "started",
      waitSeconds: 0,
    });
    fc.assert(
      fc.property(fc.shuffledSubarray(reports, { minLength: 4 }), (order) => {
        const { waiting, started } = queuesOf(order).clusters.get("hpc")!;
        expect([waiting, started].map((jobs) => jobs.map(({ id }) => id))).toEqual([["requeued"], ["sacct"]]);
      }),
      { seed: 1, numRuns: 24 },
    );
  });

  test("a job that is cancelled while it waits leaves the queue, and is no sample of a wait", () => {
    const waiting = queued(job("a", 100, 0));
    const queues = queuesOf([before, waiting, { ...waiting, status: "cancelled", finishedAt: at(900) }]);
    expect(ask(queues, 1_000)).toMatchObject({ waitSeconds: 30, jobsAhead: 0 });
    expect(ask(queues, 1_000, { id: "a" }).waitSeconds).toBeNull();
  });
});
