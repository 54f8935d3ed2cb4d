import { runListSchema, runTimelineSchema } from "@runcast/contract";
import { mean } from "@runcast/model";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { forecastFromEvents, listRuns, runTimeline } from "../src/index.ts";
import { answer, ask, endOf, historyOf, PIPELINE, partWay, playRun, runsAt, startOf } from "./pipeline.ts";

const MINUTE_MS = 60_000;
const SHARES = [0.1, 0.3, 0.5, 0.7, 0.9];
const usual = historyOf(4);

function expectClose(history, events, shares, maxError, options) {
  for (const share of shares) {
    const { error, isInside } = partWay(history, events, share, options);
    expect(error, `error at ${share}`).toBeLessThan(maxError);
    expect(isInside, `the interval at ${share}`).toBe(true);
  }
}

describe("the time left", () => {
  test("of an ordinary run allows for the slots that it really gets", () => {
    expectClose(usual, playRun(9), SHARES, 0.04);
    const half = partWay(usual, playRun(9), 0.5);
    expect(half).toMatchObject({
      state: "running",
      earlierRuns: 4,
      size: 1,
      holdingUp: { cause: "slots", task: "align" },
    });
    expect(half.warnings).toBeUndefined();
    expect(half.tasks.finished + half.tasks.running + half.tasks.pending).toBe(50);
  });

  test("of a run twice the usual size doubles where the slots are few", () => {
    const large = playRun(9, { samples: 24 });
    expectClose(usual, large, [0.3, 0.5, 0.7, 0.9], 0.06);
    expect(partWay(usual, large, 0.5).size).toBeCloseTo(98 / 50, 1);
    expect(partWay(usual, large, 0.14).warnings).toEqual([expect.stringMatching(/^larger-run: trim/)]);
  });

  test("of a run twice the usual size does not where there is room for all", () => {
    expectClose(historyOf(4, { slots: 999 }), playRun(9, { samples: 24, slots: 999 }), SHARES, 0.06);
  });

  test("of a run with a third of the samples shrinks once its first stage has run dry", () => {
    expectClose(usual, playRun(9, { samples: 4 }), [0.5, 0.7], 0.1);
  });

  test.each([0.5, 3])("of a run whose tasks take %d times as long follows its pace", (factor) => {
    const run = playRun(9, { slowness: () => factor });
    expectClose(usual, run, [0.3, 0.5, 0.7, 0.9], 0.15);
    expect(partWay(usual, run, 0.5).pace / factor).toBeCloseTo(1, 0.6);
  });

  test("of a run with half the slots follows the clock, though its tasks are as quick as ever", () => {
    expectClose(usual, playRun(9, { slots: 2 }), [0.5, 0.7, 0.9], 0.15);
  });

  test("allows for waits in a queue and for retries", () => {
    const options = { waitSeconds: 300, failureRate: 0.15 };
    const errors = SHARES.map((share) => partWay(historyOf(6, options), playRun(9, options), share).error);
    expect(mean(errors)).toBeLessThan(0.1);
  });

  test("needs no start events, and says that it had none", () => {
    expectClose(usual, playRun(9), SHARES, 0.05, { reportsStarts: false });
    expectClose(usual, playRun(9, { slowness: () => 2 }), [0.5, 0.7, 0.9], 0.1, { reportsStarts: false });
    expect(partWay(usual, playRun(9), 0.5, { reportsStarts: false }).warnings[0]).toMatch(/^no-start-events/);
  });

  test("of a resumed run leaves out the stages that it skipped", () => {
    expectClose(usual, playRun(9, { stages: PIPELINE.slice(4) }), [0.3, 0.7], 0.2);
  });

  test("does not take a sensor that waits long for a slow run", () => {
    const stages = [
      { task: "sensor", seconds: 300, once: true, after: [] },
      { task: "load", seconds: 600, once: true, after: ["sensor"] },
    ];
    const waiting = (day, factor) => playRun(day, { stages, slowness: ({ task }) => (task === "sensor" ? factor : 1) });
    const history = [0.3, 2, 0.5, 3, 1, 0.2].flatMap((factor, day) => waiting(day, factor));
    expectClose(history, waiting(9, 6), [0.8], 0.05);
  });

  test("is not misled by a run that failed, or by one that was cut short", () => {
    const failed = playRun(5).slice(0, 20);
    failed.push({ ...failed.pop(), status: "failed" });
    const history = [...usual, ...failed, ...playRun(6).slice(0, 9)];
    expectClose(history, playRun(9), SHARES, 0.04);
  });

  test("gives the chance of meeting a deadline", () => {
    const { actual } = partWay(usual, playRun(9), 0.5);
    const chanceAt = (factor) => partWay(usual, playRun(9), 0.5, { deadlineSeconds: factor * actual }).deadlineChance;
    expect([chanceAt(0.5), chanceAt(2)]).toEqual([0, 1]);
    expect(chanceAt(1)).toBeCloseTo(0.5, 0.2);
  });

  test("counts progress in work, where a count of tasks would flatter it", () => {
    const { progress, tasks } = partWay(usual, playRun(9), 0.3);
    expect(tasks.finished / 50).toBeGreaterThan(0.45);
    expect(progress).toBeCloseTo(0.3, 1);
  });
});

describe("a run unlike the earlier ones", () => {
  const sized = (day, size) =>
    playRun(day, { slowness: () => size }).map((event) => ({ ...event, inputs: { bytes: 1e9 * size } }));
  const tests = [0, 1, 2].flatMap((day) => sized(day, 0.01));

  test.each([0.01, 0.1, 0.5])("with far larger inputs is not stalled at %d of its length, and says why", (share) => {
    const { state, warnings } = partWay(tests, sized(9, 1), share);
    expect(state).toBe("running");
    expect(warnings).toContainEqual(expect.stringMatching(/^unfamiliar-run/));
  });

  test("with other tasks altogether has no finish time", () => {
    const stages = PIPELINE.map((stage) => ({
      ...stage,
      task: `${stage.task}2`,
      after: stage.after.map((task) => `${task}2`),
    }));
    const { seconds, warnings } = partWay(usual, playRun(9, { stages }), 0.5);
    expect([seconds, warnings]).toEqual([null, [expect.stringMatching(/^unfamiliar-run/)]]);
  });
});

describe("a run whose tasks are queued", () => {
  const events = playRun(9);
  const trimmed = events.filter(({ task }) => task === "index" || task === "trim");
  const nowMs = endOf(trimmed.at(-1)) + 600 * MINUTE_MS;
  const queuedAfter = (history) => {
    const runs = runsAt([...history, ...trimmed], Infinity);
    for (const { id, workflow, run, task, subject } of events.filter((event) => event.task === "align"))
      runs.learn({ id, workflow, run, task, subject, status: "queued", queue: {} }, endOf(trimmed.at(-1)));
    return runs;
  };

  test.each([[usual], [[]]])("is neither over nor stalled, however long they wait (%#)", (history) => {
    const forecast = ask(queuedAfter(history), "r9", nowMs);
    expect(forecast).toMatchObject({ state: "running", tasks: { queued: 12 }, holdingUp: { cause: "queue" } });
  });

  test("finishes later by their wait", () => {
    const after = (seconds) =>
      answer(forecastFromEvents, { workflow: "w", run: "r9" }, queuedAfter(usual), nowMs, () => ({
        quantile: () => seconds,
      }));
    expect((after(20_000).seconds - after(10_000).seconds) / 10_000).toBeCloseTo(1, 1);
  });
});

describe("a run's outcome", () => {
  const DAY_MS = 1_440 * MINUTE_MS;
  const isLost = ({ task, subject }) => task === "align" && subject.endsWith("-3");
  const broken = (day, status = "failed") =>
    playRun(day)
      .filter(({ task }) => task !== "report")
      .map((event) => (isLost(event) ? { ...event, status, endReason: "memory" } : event));
  const later = (events, run) => ask(runsAt(events, Infinity), run, endOf(events.at(-1)) + DAY_MS);
  const shifted = (event, ms) => ({
    ...event,
    id: `${event.id}'`,
    startedAt: new Date(startOf(event) + ms).toISOString(),
    finishedAt: new Date(endOf(event) + ms).toISOString(),
  });

  test("is a failure if one was never made good, however often that happens, and in a first run too", () => {
    const failure = { task: "align", subject: "s6-3", endReason: "memory", others: 0 };
    for (const history of [[...usual, ...broken(5)], []])
      expect(later([...history, ...broken(6)], "r6")).toMatchObject({ outcome: "failed", endedBy: "silence", failure });
  });

  test("is no failure if the task was cancelled, or if the engine says so", () => {
    expect(later([...usual, ...broken(6, "cancelled")], "r6")).toMatchObject({
      outcome: "cancelled",
      failure: undefined,
    });
    const events = broken(6);
    events.push({ ...events.pop(), runOutcome: "succeeded" });
    expect(later(events, "r6")).toMatchObject({ outcome: "succeeded", endedBy: "engine", failure: undefined });
  });

  test("is no failure if the engine ignores the task's last attempt", () => {
    const events = playRun(6).map((event) => (isLost(event) ? { ...event, status: "failed" } : event));
    events.push({ ...shifted(events.find(isLost), 60 * MINUTE_MS), ignored: true });
    expect(later([...usual, ...events], "r6")).toMatchObject({ outcome: "succeeded", failure: undefined });
  });

  test("shows a failure at once, until a retry is queued", () => {
    const failed = broken(6).find(isLost);
    const runs = runsAt([...usual, ...broken(6)], endOf(failed));
    expect(ask(runs, "r6", endOf(failed))).toMatchObject({ state: "running", failure: { task: "align" } });
    runs.learn({ ...failed, id: "retry", status: "queued" }, endOf(failed));
    expect(ask(runs, "r6", endOf(failed)).failure).toBeUndefined();
  });

  test("is a guess for a first run that fell silent, and not for one that was imported", () => {
    const events = playRun(0);
    expect(later(events, "r0")).toMatchObject({
      endedBy: "silence",
      warnings: [expect.stringMatching(/^guessed-end/)],
    });
    const imported = runsAt(
      events.map((event) => ({ ...event, imported: true })),
      Infinity,
      { reportsStarts: false },
    );
    const forecast = ask(imported, "r0", endOf(events.at(-1)));
    expect(forecast).toMatchObject({ outcome: "succeeded", endedBy: "history" });
    expect(forecast.warnings).toBeUndefined();
  });

  test("is left to an engine that announced the run", () => {
    const events = playRun(9);
    const runs = runsAt([...usual, ...events], Infinity);
    runs.knowledge.apply({ kind: "opened", workflow: "w", run: "r9", atMs: startOf(events[0]) });
    expect(ask(runs, "r9", endOf(events.at(-1)) + 2 * DAY_MS).state).toBe("running");
  });

  test("after a resume is a success, whose pause teaches nothing", () => {
    const events = playRun(0);
    const cutMs = endOf(events[25]);
    const before = events.filter((event) => startOf(event) < cutMs);
    const rest = events.filter((event) => startOf(event) >= cutMs);
    const resumed = [...before, { ...rest[0], status: "failed" }, ...rest.map((event) => shifted(event, 3 * DAY_MS))];
    expect(later(resumed, "r0").outcome).toBe("succeeded");
    expect(partWay(resumed, playRun(9), 0.2).error).toBeLessThan(0.25);
  });
});

describe("a run that stalls", () => {
  const hung = playRun(9, { slowness: ({ task, sample }) => (task === "align" && sample === 2 ? 20 : 1) });

  test("on a task names it, and its finish recedes", () => {
    const [early, late] = [0.4, 0.8].map((share) => partWay(usual, hung, share));
    expect(early).toMatchObject({
      state: "stalled",
      holdingUp: { cause: "late-task", task: "align", subject: "s9-2" },
    });
    expect(early.criticalPath.map(({ task }) => task)).toEqual(["align", "count", "report"]);
    expect(late.seconds).toBeGreaterThan(1.5 * early.seconds);
    expect([early.isInside, late.isInside]).toEqual([true, true]);
  });

  test("goes on at the usual pace once that task has ended", () => {
    const { seconds, actual } = partWay(usual, hung, 0.98);
    expect(seconds / actual).toBeCloseTo(1, 0);
  });

  test("with nothing running says so, and is given up in the end", () => {
    const begun = playRun(9).filter(({ task }) => ["index", "trim"].includes(task));
    const runs = runsAt([...usual, ...begun], Infinity);
    const after = (minutes) => ask(runs, "r9", endOf(begun.at(-1)) + minutes * MINUTE_MS);
    expect(after(0.1).state).toBe("running");
    expect(after(10)).toMatchObject({ state: "stalled", holdingUp: { cause: "wait" } });
    expect(after(10).seconds).toBeGreaterThan(1500);
    expect(after(120)).toMatchObject({ state: "ended", outcome: "unfinished" });
  });
});

describe("the engine's graph", () => {
  const stages = [
    { task: "audit", seconds: 20, once: true, after: [] },
    { task: "extract", seconds: 100, once: true, after: [] },
    { task: "load", seconds: 900, once: true, after: ["extract"] },
  ];
  const announcement = (events, graph) => ({
    ...events[0],
    id: "dag",
    task: "dag",
    status: "running",
    wholeRun: true,
    graph,
  });

  test("in `parents` shows what a late task does not hold up", () => {
    const history = historyOf(3, { stages, statesParents: true });
    const late = playRun(9, { stages, statesParents: true, slowness: ({ task }) => (task === "audit" ? 6 : 1) });
    expect(partWay(history, late, 0.08).criticalPath.map(({ task }) => task)).toEqual(["extract", "load"]);
  });

  test("takes out a task that was removed, and warns of one that is new", () => {
    const events = playRun(9, { stages });
    const nowMs = startOf(events[0]) + 50_000;
    const runs = runsAt([...historyOf(3, { stages }), ...events], nowMs);
    const graph = ["audit", "extract", "publish"].map((task) => ({ task, after: [] }));
    runs.learn(announcement(events, graph), startOf(events[0]));
    const { seconds, warnings } = ask(runs, "r9", nowMs);
    expect(seconds).toBeLessThan(100);
    expect(warnings).toEqual([expect.stringMatching(/^new-task: publish/)]);
  });

  test("tells a first run which tasks are to come", () => {
    const events = playRun(0, { stages });
    const nowMs = startOf(events[0]) + 50_000;
    const runs = runsAt(events, nowMs);
    runs.learn(announcement(events, stages), startOf(events[0]));
    expect(ask(runs, "r0", nowMs)).toMatchObject({ seconds: null, unknown: [{ task: "load" }], tasks: { pending: 1 } });
  });
});

describe("what is not known", () => {
  test("a first run has no finish time, says why, and gives a lower bound", () => {
    const first = partWay([], playRun(0), 0.5);
    expect(first).toMatchObject({ state: "running", remainingSeconds: null, earlierRuns: 0, tasks: { running: 4 } });
    expect(first.warnings[0]).toMatch(/^first-run/);
    expect(first.atLeastSeconds).toBeGreaterThan(100);
    expect(first.atLeastSeconds).toBeLessThan(first.actual);
  });

  test("nor have first runs side by side, which must not take each other for whole runs", () => {
    const begun = playRun(0).slice(0, 5);
    const events = ["a", "b", "c"].flatMap((run) => begun.map((event) => ({ ...event, run })));
    const runs = runsAt(events, Infinity, { reportsStarts: false });
    const answer = ask(runs, "c", endOf(begun.at(-1)) + 60 * MINUTE_MS);
    expect(answer).toMatchObject({ state: "running", remainingSeconds: null });
  });

  test("nor has a run that was never heard of", () => {
    expect(ask(runsAt(usual, Infinity), "typo", 0)).toMatchObject({ state: "unknown", remainingSeconds: null });
  });

  test("a history without timestamps that came all at once is no guide", () => {
    const events = playRun(9);
    const nowMs = startOf(events[0]) + 500_000;
    const runs = runsAt(events, nowMs);
    for (const event of usual) runs.learn({ ...event, startedAt: undefined, finishedAt: undefined }, endOf(usual[0]));
    expect(ask(runs, "r9", nowMs).remainingSeconds).toBeNull();
  });

  test("a field that only a list of tasks could use is refused", () => {
    expect(() => ask(runsAt([], 0), "r0", 0, { slots: 3 })).toThrow(/^slots: needs tasks/);
    expect(() => ask(runsAt([], 0), undefined, 0)).toThrow(/^run: name a run/);
  });
});

describe("a run's end", () => {
  const events = playRun(9);
  const lastMs = endOf(events.at(-1));

  test("is inferred soon after the usual last task", () => {
    const runs = runsAt([...usual, ...events], Infinity);
    expect(ask(runs, "r9", lastMs + 5_000)).toMatchObject({ state: "running", progress: 1, isWrappingUp: true });
    const ended = { state: "ended", outcome: "succeeded", endedAt: events.at(-1).finishedAt, remainingSeconds: 0 };
    expect(ask(runs, "r9", lastMs + 2 * MINUTE_MS)).toMatchObject(ended);
  });

  test("is taken from the engine at once, and a later start opens the run again", () => {
    const nowMs = lastMs - 10 * MINUTE_MS;
    const runs = runsAt([...usual, ...events], nowMs);
    runs.knowledge.apply({ kind: "closed", workflow: "w", run: "r9", atMs: nowMs, failed: true });
    expect(ask(runs, "r9", nowMs)).toMatchObject({ state: "ended", outcome: "failed", tasks: { running: 0 } });
    runs.learn({ ...events.at(-1), id: "again", status: "running" }, lastMs);
    expect(ask(runs, "r9", lastMs).state).toBe("running");
  });

  test("comes some time after the last task where it did so before, even if no task is reported at all", () => {
    const runs = runsAt([], 0);
    const whole = { workflow: "w", task: "application", wholeRun: true, status: "succeeded", durationSeconds: 600 };
    for (const day of [0, 1, 2]) runs.learn({ ...whole, id: `${day}`, run: `r${day}` }, 1e7 + day * 1e8);
    runs.learn({ ...whole, id: "3", run: "r3", status: "running" }, 3e8);
    const { state, seconds } = ask(runs, "r3", 3e8 + 200_000);
    expect([state, Math.round(seconds / 50) * 50]).toEqual(["running", 400]);
  });

  test("need not be known for the next run to learn from the first", () => {
    const first = playRun(0);
    const runs = runsAt(first, Infinity);
    const nowMs = endOf(first.at(-1)) + 10_000;
    runs.learn({ workflow: "w", task: "index", id: "next", run: "next", status: "running" }, nowMs);
    expect(ask(runs, "next", nowMs).seconds / ((endOf(first.at(-1)) - startOf(first[0])) / 1000)).toBeCloseTo(1, 1);
  });
});

test("the list and the timeline show finished, running and expected tasks", () => {
  const events = playRun(9, { samples: 100 });
  const nowMs = endOf(events[150]) + 1;
  const runs = runsAt([...historyOf(2, { samples: 100 }), ...events], nowMs);
  const { underWay, recent } = runListSchema.parse(answer(listRuns, {}, runs, nowMs));
  expect([underWay, recent].map((list) => list.map(({ run }) => run))).toEqual([["r9"], ["r1", "r0"]]);

  const { stages, finishAt, at } = runTimelineSchema.parse(
    answer(runTimeline, { workflow: "w", run: "r9" }, runs, nowMs),
  );
  expect(stages.map(({ task }) => task)).toEqual(PIPELINE.map(({ task }) => task));
  expect(stages.map(({ finished, running, expected }) => finished + running + expected)).toEqual([
    1, 100, 100, 100, 100, 1,
  ]);
  expect(stages[1].bars.length).toBeLessThanOrEqual(40);
  for (const { from } of stages.flatMap(({ bars }) => bars).filter(({ state }) => state === "expected"))
    expect(from >= at).toBe(true);
  expect(stages.at(-1).bars).toMatchObject([{ state: "expected", to: finishAt.p50 }]);
});

test("any events at all give ordered, finite answers", () => {
  const attempt = fc.record({
    run: fc.nat(3),
    task: fc.constantFrom("a", "b", "c", "__proto__"),
    subject: fc.constantFrom(undefined, "x", "y"),
    status: fc.constantFrom("succeeded", "succeeded", "succeeded", "failed"),
    start: fc.constantFrom(0, 0, 1, 50, 900),
    seconds: fc.constantFrom(0, 1, 60, 5_000),
  });
  const check = (attempts, reportsStarts, elapsed) => {
    const timeOf = (run, seconds) => new Date(1e12 + 1000 * (1e4 * run + seconds)).toISOString();
    const events = attempts.map(({ run, start, seconds, ...rest }, id) => {
      return {
        ...rest,
        workflow: "w",
        durationSeconds: seconds,
        id: `${id}`,
        run: `r${run}`,
        startedAt: timeOf(run, start),
        finishedAt: timeOf(run, start + seconds),
      };
    });
    const nowMs = Date.parse(timeOf(3, elapsed));
    const runs = runsAt(events, nowMs, { reportsStarts });
    const { quantiles, progress = 0 } = runTimelineSchema.parse(
      answer(runTimeline, { workflow: "w", run: "r3" }, runs, nowMs),
    );
    const { p05, p50, p95 } = quantiles ?? { p05: 0, p50: 0, p95: 0 };
    expect(0 <= p05 && p05 <= p50 && p50 <= p95 && Number.isFinite(p95) && progress <= 1).toBe(true);
  };
  const elapsed = fc.constantFrom(0, 1, 55, 1_000, 4_000);
  fc.assert(fc.property(fc.array(attempt, { maxLength: 40, size: "max" }), fc.boolean(), elapsed, check), {
    seed: 1,
    numRuns: 150,
  });
});
