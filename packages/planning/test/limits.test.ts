import { taskKey } from "@runcast/contract";
import { DEFAULT_SETTINGS, Knowledge, Shared } from "@runcast/model";
import { describe, expect, test } from "vitest";
import { limitAdvice } from "../src/index.ts";
import { adviser, HOUR, OWN, times } from "./adviser.ts";
import { GIB, runs } from "./support.ts";

const typical = ({ noise }) => ({ durationSeconds: 3000 * noise(0.2), usage: { peakMemoryBytes: GIB * noise(0.1) } });
const history = runs(400, typical);
const alike = (count, gibibytes, durationSeconds, fields = {}) =>
  times(count, () => ({ durationSeconds, usage: { peakMemoryBytes: gibibytes * GIB }, ...fields }));
const killed = (endReason, limits, fields = {}) => ({ status: "failed", endReason, limits, ...fields });

const { ask } = adviser(history);
const usual = ask();

describe("the margin", () => {
  test.for([0.01, 0.1])(
    "at a risk of %d lets no more than that share of new runs pass a limit, and memory stays tight",
    (risk) => {
      const { seconds, memoryBytes } = ask({ risk });
      const fresh = runs(5_000, typical, 2);
      const over = fresh.filter((run) => run.durationSeconds > seconds || run.usage.peakMemoryBytes > memoryBytes);
      expect(over.length / fresh.length).toBeLessThan(risk);
      expect(memoryBytes).toBeLessThan((risk === 0.01 ? 1.5 : 1.35) * GIB);
    },
  );

  test("starts with one run, and shrinks as runs add up", () => {
    const advice = [1, 3, 10, 100].map((count) => adviser(alike(count, 10, 633)).ask());
    expect(advice.map(({ seconds }) => seconds / 60)).toEqual([96, 40, 24, 24]);
    expect(advice.map(({ memoryBytes }) => memoryBytes / GIB)).toEqual([15, 11.5, 10.5, 10.25]);
    expect(advice[0].reason).toBe(
      "Memory rests on 1 like run that used 10.0 GiB. Time rests on 1 like run that took 11 min.",
    );
  });

  test("leaves a small task room, since it is not worth a kill", () => {
    expect(adviser(alike(50, 0, 0)).ask()).toMatchObject({ seconds: 720, memoryBytes: 640 * 2 ** 20 });
  });

  test("takes more runs for a smaller risk", () => {
    expect(adviser(history.slice(0, 9)).ask({ risk: 0.001 })).toMatchObject({ seconds: null, paste: undefined });
    expect(adviser(history.slice(0, 50)).ask({ risk: 0.001 }).memoryBytes).toBeGreaterThan(1.3 * GIB);
  });

  test("covers the staging between a task's start and its end", () => {
    const staged = { startedAt: "2026-01-01T00:00:00Z", finishedAt: "2026-01-01T01:00:00Z" };
    expect(adviser(alike(20, 1, 60, staged)).ask().seconds).toBeGreaterThan(HOUR);
  });

  test("is not made absurd by a few wild runs", () => {
    const wild = runs(100, ({ index, noise }) => ({ durationSeconds: index === 51 ? 5000 : 100 * noise(0.5) }));
    expect(adviser(wild).ask().seconds).toBeLessThan(3 * 5000);
  });
});

describe("sizes", () => {
  const sized = runs(200, ({ noise }) => {
    const bytes = 1000 * noise(1.5);
    return { inputs: { bytes }, durationSeconds: bytes * noise(0.02) };
  });

  test("without the input that decides, the limit does for any input seen", () => {
    const largest = Math.max(...sized.map((run) => run.durationSeconds));
    const { ask } = adviser(sized);
    expect(ask({ inputs: { bytes: 1000 } }).seconds).toBeLessThan(2500);
    expect(ask().seconds).toBeGreaterThan(largest);
    expect(ask().seconds).toBeLessThan(2.5 * largest);
  });

  test("one large sample does not make the small ones reserve more", () => {
    const sample = (bytes) => alike(1, 2 + 40 * bytes, 600, { inputs: { bytes } })[0];
    const { ask } = adviser([...times(14, (at) => sample(0.02 + 0.006 * at)), sample(0.4)]);
    expect(ask({ inputs: { bytes: 0.045 } }).memoryBytes).toBeLessThan(2 * sample(0.045).usage.peakMemoryBytes);
    expect(ask({ inputs: { bytes: 0.4 } }).memoryBytes).toBeGreaterThan(18 * GIB);
  });

  test("a request by name alone serves every subject, and a subject with many runs has its own limit", () => {
    const events = history.map((event, index) =>
      index % 20
        ? { ...event, subject: "small" }
        : { ...event, subject: "large", durationSeconds: 10 * event.durationSeconds },
    );
    const longest = Math.max(...events.map(({ durationSeconds }) => durationSeconds));
    const { ask } = adviser(events);
    expect(ask().seconds).toBeGreaterThan(longest);
    expect(ask({ subject: "small" }).seconds).toBeLessThan(longest / 2);
  });

  test("a history that states limits does not make the advice too low for a request without one", () => {
    const stated = runs(300, ({ index, noise }) => {
      const seconds = index % 20 === 0 ? 100_000 : 2000;
      return { limits: { seconds }, durationSeconds: 0.3 * seconds * noise(0.2) };
    });
    expect(adviser(stated).ask().seconds).toBeGreaterThan(50_000);
  });

  test("a backfill of old, small runs does not lower today's limits", () => {
    const at = (hours) => new Date(Date.UTC(2025, 0, 1) + hours * 3_600_000).toISOString();
    const today = times(60, (index) => ({ startedAt: at(index), durationSeconds: 1000, imported: true }));
    const old = times(600, (index) => ({ startedAt: at(index - 5000), durationSeconds: 100, imported: true }));
    expect(adviser([...today, ...old]).ask().seconds).toBeGreaterThan(1700);
  });
});

describe("a kill", () => {
  test("at a time limit raises that limit, and only that", () => {
    const after = adviser([...history, killed("timeout", { seconds: 4 * HOUR }, { subject: "a" })]).ask({
      subject: "a",
    });
    expect(after).toMatchObject({
      seconds: 8 * HOUR,
      memoryBytes: usual.memoryBytes,
      track: { seconds: { killed: 1 } },
    });
    expect(after.reason).toContain("Time is raised after a kill at 4.0 h");
    expect(after.warnings).toContainEqual(expect.stringContaining("raised-after-kill"));
  });

  test("for memory raises that limit, and only that", () => {
    const after = adviser([...history, killed("memory", usual)]).ask();
    expect(after).toMatchObject({ seconds: usual.seconds, memoryBytes: 2 * usual.memoryBytes });
  });

  test.each([{ subject: "a" }, {}])(
    "under our cut gives the work %j its own limit when it is submitted again",
    (work) => {
      const { ask } = adviser([
        ...history,
        killed("memory", usual, { ...work, ownLimits: OWN, inputs: { account: "lab" } }),
      ]);
      expect(ask({ ...work, limits: OWN })).toMatchObject({ seconds: usual.seconds, memoryBytes: OWN.memoryBytes });
    },
  );

  test("stops counting once a success has shown what was needed", () => {
    const { ask, learn } = adviser([...history, killed("memory", { memoryBytes: 2 * GIB }, { subject: "a" })]);
    expect(ask({ subject: "b" }).memoryBytes).toBeGreaterThan(3.5 * GIB);
    learn(alike(1, 1, 3000, { subject: "a" }));
    for (const subject of ["a", "b"]) expect(ask({ subject }).memoryBytes).toBe(usual.memoryBytes);
  });

  test("of many runs in a row ends the advice, since the task has changed", () => {
    const advice = adviser([...history, ...times(4, () => killed("memory", usual))]).ask();
    expect(advice).toMatchObject({ seconds: null, memoryBytes: null });
    expect(advice.reason).toBe("There is no advice, because 4 of the latest 12 like runs were killed.");
  });

  test("at its own limit doubles that, even if nothing has succeeded", () => {
    const limits = { seconds: HOUR };
    for (const request of [{ limits }, {}])
      expect(adviser([killed("timeout", limits)]).ask(request).seconds).toBe(2 * HOUR);
  });

  test.each([
    ["by another failure", killed("preempted", usual), 1],
    ["at a limit far too low", killed("timeout", { seconds: 60 }), 1],
    ["for memory on a large node", killed("memory", undefined, { machine: { memoryBytes: 512 * GIB } }), 1],
    ["of a hang", killed("timeout", { seconds: 864_000 }), 2],
  ])("%s does not make a limit run away", (_, kill, factor) => {
    const { seconds, memoryBytes } = adviser([kill, ...history, kill]).ask();
    expect(seconds).toBeLessThanOrEqual(factor * usual.seconds);
    expect(memoryBytes).toBe(usual.memoryBytes);
  });
});

describe("the task's own limit", () => {
  const limits = { seconds: 4000, memoryBytes: 1.125 * GIB };

  test("is not passed for caution alone", () => {
    const advice = adviser(alike(2, 1.1, 3000, { limits })).ask({ limits, engine: "snakemake" });
    expect(advice).toMatchObject(limits);
    expect(advice.warnings).toContainEqual(expect.stringContaining("own-limit"));
  });

  test("is passed where runs have needed more", () => {
    expect(ask({ limits: { seconds: 3900 } }).seconds).toBeGreaterThan(6000);
  });

  test("is left alone where runs pass it and succeed", () => {
    const advice = adviser(alike(20, 3, 600, { limits })).ask({ limits });
    expect(advice).toMatchObject({ memoryBytes: null, reason: expect.stringContaining("not enforced") });
    expect(advice.paste.slurm).toContain("--mem=1152M");
  });
});

describe("a retry", () => {
  const cut = { seconds: HOUR, memoryBytes: 2 * GIB };
  const doubled = { seconds: 2 * OWN.seconds, memoryBytes: 2 * OWN.memoryBytes };

  test.each([
    ["memory", cut, { ...cut, memoryBytes: OWN.memoryBytes }],
    ["timeout", cut, { ...cut, seconds: OWN.seconds }],
    ["error", cut, OWN],
    [undefined, cut, OWN],
    ["memory", OWN, { ...OWN, memoryBytes: doubled.memoryBytes }],
    ["preempted", OWN, OWN],
    [undefined, OWN, doubled],
  ])("after %s under %j gets %j", (endReason, limits, expected) => {
    expect(ask({ limits: OWN, engine: "nextflow", lastAttempt: { limits, endReason } })).toMatchObject(expected);
  });

  test.each(["risk", "least-waste"])("on the ladder for %s first gets the task's own limits", (goal) => {
    expect(ask({ goal, limits: OWN }).retries.slice(0, 2)).toEqual([OWN, doubled]);
  });

  test("never passes the ceiling, and the answer says so", () => {
    const { seconds, retries, warnings } = ask({ ceiling: { seconds: 3600, memoryBytes: 3 * GIB } });
    expect(new Set([seconds, ...retries.map((rung) => rung.seconds)])).toEqual(new Set([3600]));
    expect(retries.at(-1).memoryBytes).toBe(3 * GIB);
    expect(warnings).toEqual([expect.stringMatching(/^at-ceiling: the time/)]);
  });
});

test("least waste starts lower", () => {
  expect(ask({ goal: "least-waste" }).memoryBytes).toBeLessThan(usual.memoryBytes);
});

test("more memory than the machine has is pointed out", () => {
  expect(ask({ machine: { memoryBytes: GIB } }).warnings).toContainEqual(expect.stringContaining("exceeds-machine"));
});

test("memory that no run reported is declined alone", () => {
  const advice = adviser([{ durationSeconds: 60 }]).ask();
  expect(advice.memoryBytes).toBeNull();
  expect(advice.paste.slurm).toMatch(/^--time=\S+$/);
});

test("a namesake's runs are named, and not relied on", () => {
  const advice = ask({ task: "ALIGN" });
  expect(advice.seconds).toBeNull();
  expect(advice.warnings).toContainEqual(expect.stringContaining('"align"'));
});

test("a forgotten task type gets no advice, even from its user's jobs", () => {
  const inputs = { user: "ada" };
  const { ask, engine } = adviser(alike(5, 1, 60, { inputs }));
  engine.knowledge.apply({ kind: "forgotten", key: taskKey(history[0]) });
  expect(ask({ inputs }).seconds).toBeNull();
});

test("a checkpoint keeps the advice, and the count of the runs that outgrew it", () => {
  const lineage = { run: "a", subject: "s", usage: { peakMemoryBytes: GIB, readBytes: 1e9 } };
  const { engine, ask } = adviser([
    ...alike(50, 1, 3000, lineage),
    ...alike(1, 1, 1e5, lineage),
    killed("memory", { memoryBytes: GIB }, lineage),
  ]);
  const restored = Knowledge.restore(DEFAULT_SETTINGS, engine.knowledge.snapshot());
  const request = { workflow: "default", task: "align", run: "a", subject: "s" };
  expect(
    limitAdvice(
      request,
      restored.forecast(request, () => undefined, new Shared()),
    ),
  ).toEqual(ask(request));
  expect(restored.task(taskKey(request)).limits).toEqual({
    seconds: { checked: 50, exceeded: 1, killed: 0 },
    memoryBytes: { checked: 50, exceeded: 0, killed: 1 },
  });
});
