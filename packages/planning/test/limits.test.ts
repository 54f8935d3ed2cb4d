import { limitsRequestSchema, taskKey } from "@runcast/contract";
import { DEFAULT_SETTINGS, Engine, Knowledge, train } from "@runcast/model";
import { describe, expect, test } from "vitest";
import { limitAdvice } from "../src/index.ts";
import { GIB, oracleOf, runs } from "./support.ts";

const typical = ({ noise }) => ({ durationSeconds: 3000 * noise(0.2), usage: { peakMemoryBytes: GIB * noise(0.1) } });
const history = runs(400, typical);

function adviser(events) {
  const oracle = oracleOf(events);
  return (fields = {}) => {
    const request = limitsRequestSchema.parse({ task: "align", ...fields });
    return limitAdvice(request, oracle.forecasts([request])[0]);
  };
}

const killed = (endReason, limits, fields = {}) =>
  runs(1, () => ({ status: "failed", endReason, limits, ...fields }), 9);

describe("advice", () => {
  const advise = adviser(history);
  const usual = advise();

  test.for([0.01, 0.1])(
    "at a risk of %d, no more than that share of new runs passes a limit, and memory stays tight",
    (risk) => {
      const { seconds, memoryBytes } = advise({ risk });
      const fresh = runs(5_000, typical, 2);
      const over = fresh.filter((run) => run.durationSeconds > seconds || run.usage.peakMemoryBytes > memoryBytes);
      expect(over.length / fresh.length).toBeLessThan(risk);
      expect(memoryBytes).toBeLessThan((risk === 0.01 ? 1.5 : 1.25) * GIB);
    },
  );

  test("a timeout raises the time limit, and only that", () => {
    const after = adviser([...history, ...killed("timeout", { seconds: 20_040 }, { subject: "a" })])({ subject: "a" });
    expect(after).toMatchObject({ seconds: 40_080, track: { seconds: { killed: 1 }, memoryBytes: { killed: 0 } } });
    expect(after.memoryBytes / usual.memoryBytes).toBeCloseTo(1, 1);
    expect(after.warnings).toContainEqual(expect.stringContaining("raised-after-kill"));
  });

  test("running out of memory raises the memory limit, and only that", () => {
    const after = adviser([...history, ...killed("memory", usual)])();
    expect(after.memoryBytes).toBe(2 * usual.memoryBytes);
    expect(after.seconds / usual.seconds).toBeCloseTo(1, 1);
  });

  test("a kill counts for a request that knows less than its event, and not for other work", () => {
    const advise = adviser([...history, ...killed("memory", usual, { subject: "a", inputs: { account: "lab" } })]);
    expect(advise({ subject: "a" }).memoryBytes).toBe(2 * usual.memoryBytes);
    expect(advise({ subject: "b" }).memoryBytes).toBeLessThan(1.5 * usual.memoryBytes);
  });

  test.each([
    ["another failure", killed("preempted", usual)],
    ["a kill at a limit far too low", killed("timeout", { seconds: 60 })],
    ["a hang", killed("timeout", { seconds: 864_000 })],
    ["a memory kill on a large node", killed("memory", undefined, { machine: { memoryBytes: 512 * GIB } })],
  ])("%s never more than doubles a limit", (_, kill) => {
    const { seconds, memoryBytes } = adviser([...kill, ...history, ...kill.map((run) => ({ ...run, id: "last" }))])();
    expect(seconds).toBeLessThan(1.3 * usual.seconds);
    expect(memoryBytes).toBeLessThanOrEqual(2 * usual.memoryBytes);
  });

  test("the task's own limit is passed only on evidence that it is too small", () => {
    const own = { seconds: 5400, memoryBytes: 1.3 * GIB };
    const stated = adviser(history.map((run) => ({ ...run, limits: { seconds: 86_400, memoryBytes: 8 * GIB } })));
    expect(stated({ limits: own })).toMatchObject({ seconds: 5400, memoryBytes: Math.ceil(own.memoryBytes) });
    expect(stated({ limits: { seconds: 2000 } }).seconds).toBeGreaterThan(6000);
    expect(advise({ limits: { seconds: 3900 } }).seconds).toBeGreaterThan(6000);
  });

  test("a ceiling holds for every attempt, and says so", () => {
    const { seconds, retries, warnings } = advise({ ceiling: { seconds: 3600, memoryBytes: 3 * GIB } });
    expect(new Set([seconds, ...retries.map((rung) => rung.seconds)])).toEqual(new Set([3600]));
    expect(retries.at(-1).memoryBytes).toBe(3 * GIB);
    expect(warnings).toEqual([expect.stringMatching(/^at-ceiling: the time/)]);
  });

  test("least waste starts lower, and its ladder reaches the task's own limit", () => {
    const { memoryBytes, retries } = advise({ goal: "least-waste", limits: { memoryBytes: 32 * GIB } });
    expect(memoryBytes).toBeLessThan(usual.memoryBytes);
    expect(retries.slice(0, 3).map((rung) => rung.memoryBytes)).toEqual([2 * memoryBytes, 32 * GIB, 64 * GIB]);
  });

  test("runs that were all alike still get headroom, and tiny ones a sensible minimum", () => {
    const steady = runs(50, () => ({ durationSeconds: 600, usage: { peakMemoryBytes: GIB } }));
    expect(adviser(steady)().seconds).toBeGreaterThan(840);
    expect(adviser(steady)().memoryBytes).toBeGreaterThan(1.05 * GIB);
    const tiny = adviser(runs(50, () => ({ durationSeconds: 0, usage: { peakMemoryBytes: 0 } })))();
    expect(tiny.seconds).toBeOneOf([60, 120]);
    expect(tiny.memoryBytes / 2 ** 20).toSatisfy((mebibytes) => mebibytes >= 128 && mebibytes < 140);
  });

  test("without the input that decides, the limit does for any input seen", () => {
    const sized = runs(200, ({ noise }) => {
      const bytes = 1000 * noise(1.5);
      return { inputs: { bytes }, durationSeconds: bytes * noise(0.02) };
    });
    const largest = Math.max(...sized.map((run) => run.durationSeconds));
    const adviseSized = adviser(sized);
    expect(adviseSized({ inputs: { bytes: 1000 } }).seconds).toBeLessThan(2500);
    expect(adviseSized().seconds).toBeGreaterThan(largest);
    expect(adviseSized().seconds).toBeLessThan(4 * largest);
  });

  test("a history that states limits does not make the advice too low for a request without one", () => {
    const stated = runs(300, ({ index, noise }) => {
      const seconds = index % 20 === 0 ? 100_000 : 2000;
      return { limits: { seconds }, durationSeconds: 0.3 * seconds * noise(0.2) };
    });
    expect(adviser(stated)().seconds).toBeGreaterThan(50_000);
  });

  test("a backfill of old, small runs does not lower today's limits", () => {
    const at = (hours) => new Date(Date.UTC(2026, 0, 1) + hours * 3_600_000).toISOString();
    const engine = new Engine(DEFAULT_SETTINGS);
    const today = runs(60, ({ index, noise }) => ({ startedAt: at(index), durationSeconds: 1000 * noise(0.2) }));
    const old = runs(
      2200,
      ({ index, noise }) => ({ startedAt: at(index - 5000), durationSeconds: 100 * noise(0.2) }),
      2,
    );
    const due = [...today, ...old]
      .flatMap((run) => engine.learn({ ...run, imported: true }, Date.parse(at(99))))
      .at(-1);
    engine.publish(due.key, train(engine.jobFor(due)));
    const request = limitsRequestSchema.parse({ task: "align" });
    expect(limitAdvice(request, engine.forecast(request)).seconds).toBeGreaterThan(1700);
  });

  test("a few wild runs do not make the limit absurd", () => {
    const wild = runs(100, ({ index, noise }) => {
      const mode = index % 2 ? "steady" : "uneven";
      return { inputs: { mode }, durationSeconds: index === 51 ? 5000 : 100 * noise(mode === "steady" ? 0.001 : 0.5) };
    });
    expect(adviser(wild)({ inputs: { mode: "uneven" } }).seconds).toBeLessThan(6 * 5000);
  });

  test("memory that the old reading of sacct gave is declined", () => {
    const old = history.map((run, at) => ({ ...run, id: `cluster/${at}@1700000000`, inputs: { cpus: 4 } }));
    expect(adviser(old)({ inputs: { cpus: 4 } })).toMatchObject({ seconds: expect.any(Number), memoryBytes: null });
  });

  test("more memory than the machine has is pointed out", () => {
    expect(advise({ machine: { memoryBytes: GIB } }).warnings).toContainEqual(
      expect.stringContaining("exceeds-machine"),
    );
  });
});

describe("with too little history", () => {
  test("it declines, and says how many runs it takes", () => {
    const advice = adviser(history.slice(0, 9))();
    expect(advice).toMatchObject({ seconds: null, memoryBytes: null, paste: undefined });
    expect(advice.warnings[0]).toMatch(/takes 10 runs .* there are 9/);
  });

  test("a smaller risk takes more runs", () => {
    expect(adviser(history.slice(0, 50))({ risk: 0.001 }).seconds).toBeNull();
  });

  test("another workflow's runs are named, and not relied on", () => {
    const advice = adviser(history)({ workflow: "other" });
    expect(advice.seconds).toBeNull();
    expect(advice.warnings).toContainEqual(expect.stringContaining('"default"'));
  });

  test("memory that few runs reported is declined alone", () => {
    const advice = adviser(history.map((run, at) => (at < 397 ? { ...run, usage: undefined } : run)))();
    expect(advice.memoryBytes).toBeNull();
    expect(advice.paste.slurm).toMatch(/^--time=\S+$/);
  });
});

test("the fold counts the runs that outgrew the advice, also across a checkpoint", () => {
  const engine = new Engine(DEFAULT_SETTINGS);
  const learn = (events) => {
    for (const event of events)
      for (const due of engine.learn(event, 1)) engine.publish(due.key, train(engine.jobFor(due)));
    return Knowledge.restore(DEFAULT_SETTINGS, engine.knowledge.snapshot()).task(taskKey(history[0])).limits;
  };
  const { seconds, memoryBytes } = learn(history.slice(0, 50));
  expect(seconds.checked).toBe(40);
  const later = runs(
    4,
    ({ index }) => ({ durationSeconds: index === 2 ? 1e5 : 3000, usage: { peakMemoryBytes: GIB } }),
    3,
  );
  expect(learn([...later, ...killed("memory", { memoryBytes: GIB })])).toEqual({
    seconds: { checked: 44, exceeded: seconds.exceeded + 1, killed: 0 },
    memoryBytes: { checked: 44, exceeded: memoryBytes.exceeded, killed: 1 },
  });
});

test("a request by name alone gets a limit that serves every subject", () => {
  const events = history.map((event, index) =>
    index % 20
      ? { ...event, subject: "small" }
      : { ...event, subject: "large", durationSeconds: 10 * event.durationSeconds },
  );
  const longest = Math.max(...events.map(({ durationSeconds }) => durationSeconds));
  expect(adviser(events)({}).seconds).toBeGreaterThan(longest);
  expect(adviser(events)({ subject: "small" }).seconds).toBeLessThan(longest / 2);
});
