import { limitsRequestSchema, taskKey } from "@runcast/contract";
import { Knowledge, modelSettingsSchema, Predictor, Shared } from "@runcast/model";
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

  test.for([0.01, 0.1])("at a risk of %d, about that share of new runs passes either limit", (risk) => {
    const { seconds, memoryBytes } = advise({ risk });
    const fresh = runs(5_000, typical, 2);
    const over = fresh.filter((run) => run.durationSeconds > seconds || run.usage.peakMemoryBytes > memoryBytes);
    expect(over.length / fresh.length).toBeLessThan(2 * risk);
    expect(over.length / fresh.length).toBeGreaterThan(risk / 10);
  });

  test("a timeout raises the time limit, and only that", () => {
    const after = adviser([...history, ...killed("timeout", usual)])();
    expect(after).toMatchObject({ seconds: 2 * usual.seconds, memoryBytes: usual.memoryBytes });
    expect(after.track).toMatchObject({ seconds: { killed: 1 }, memoryBytes: { killed: 0 } });
    expect(after.warnings).toEqual([expect.stringContaining("raised-after-kill")]);
  });

  test("running out of memory raises the memory limit, and only that", () => {
    const after = adviser([...history, ...killed("memory", usual)])();
    expect(after).toMatchObject({ seconds: usual.seconds, memoryBytes: 2 * usual.memoryBytes });
  });

  test("a kill at the advised limit raises it a little for other subjects too", () => {
    const { seconds } = adviser([...history, ...killed("timeout", { seconds: 1.2 * usual.seconds }, { subject: "a" })])(
      { subject: "b" },
    );
    expect(seconds).toBeGreaterThan(usual.seconds);
    expect(seconds).toBeLessThan(1.3 * usual.seconds);
  });

  test("other failures, and kills at limits far too low, change nothing", () => {
    const { seconds, memoryBytes } = usual;
    for (const kill of [killed("preempted", usual), killed("timeout", { seconds: 60 })]) {
      expect(adviser([...history, ...kill])()).toMatchObject({ seconds, memoryBytes });
    }
  });

  test("a hang is forgiven once the same work has long fitted", () => {
    const { seconds } = adviser([...killed("timeout", { seconds: 86_400 }), ...history])();
    expect(seconds).toBe(usual.seconds);
  });

  test("runs that were all alike still get headroom, and tiny ones a sensible minimum", () => {
    const steady = runs(50, () => ({ durationSeconds: 600, usage: { peakMemoryBytes: GIB } }));
    expect(adviser(steady)().seconds).toBeGreaterThanOrEqual(660);
    expect(adviser(steady)().memoryBytes).toBeGreaterThanOrEqual(1.1 * GIB);
    const tiny = runs(50, () => ({ durationSeconds: 0, usage: { peakMemoryBytes: 0 } }));
    expect(adviser(tiny)()).toMatchObject({ seconds: 60, memoryBytes: 128 * 2 ** 20 });
  });

  test("without the input that decides, the limit does for any input seen", () => {
    const sized = runs(200, ({ noise }) => {
      const bytes = 1000 * noise(1.5);
      return { inputs: { bytes }, durationSeconds: bytes * noise(0.02) };
    });
    const largest = Math.max(...sized.map((run) => run.durationSeconds));
    const adviseSized = adviser(sized);
    expect(adviseSized({ inputs: { bytes: 1000 } }).seconds).toBeLessThan(1300);
    expect(adviseSized().seconds).toBeGreaterThan(largest);
    expect(adviseSized().seconds).toBeLessThan(2 * largest);
  });

  test("a few wild runs do not make the limit absurd", () => {
    const wild = runs(100, ({ index, noise }) => {
      const mode = index % 2 ? "steady" : "uneven";
      return { inputs: { mode }, durationSeconds: index === 51 ? 5000 : 100 * noise(mode === "steady" ? 0.001 : 0.5) };
    });
    expect(adviser(wild)({ inputs: { mode: "uneven" } }).seconds).toBeLessThan(3 * 5000);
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
  const settings = modelSettingsSchema.parse({});
  const key = taskKey(history[0]);
  const model = Predictor.fromHistory(history).model(key);
  const knowledge = new Knowledge(settings);
  const learn = (events, models) => {
    for (const event of events)
      knowledge.apply(knowledge.digest({ kind: "event", event, receivedAtMs: 1 }, models, new Shared()));
  };
  learn(history, () => undefined);
  const later = runs(
    4,
    ({ index }) => ({ durationSeconds: index === 2 ? 1e5 : 3000, usage: { peakMemoryBytes: GIB } }),
    3,
  );
  learn([...later, ...killed("memory", { memoryBytes: GIB })], () => model);
  expect(Knowledge.restore(settings, knowledge.snapshot()).task(key).limits).toEqual({
    seconds: { checked: 4, exceeded: 1, killed: 0 },
    memoryBytes: { checked: 4, exceeded: 0, killed: 1 },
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
