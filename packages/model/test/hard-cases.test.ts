// Workloads whose right answer is known, and on which a plausible design gives a confident wrong one.
import { eventSchema, requestSchema, type TaskEvent, taskKey } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { describe, expect, test } from "vitest";
import { chanceWithin, DEFAULT_SETTINGS, Engine, Predictor, statedSpan, train } from "../src/index.ts";
import { factorOff, noise, pipeline, sized, stream, streamed, table, timeAt } from "./histories.ts";

const SEEDS = [1, 2, 3, 4, 5];
const KEY = taskKey({ workflow: "default", task: "align" });
const request = (fields = {}) => requestSchema.parse({ task: "align", ...fields });

test("a model that was kept long past a change is put right by the next", () => {
  const runs = stream(60, 1, (random, index) => {
    const bytes = 10 + 90 * random();
    return { inputs: { bytes }, durationSeconds: (index < 30 ? 1 : 3) * bytes * noise(random, 0.02) };
  });
  const engine = streamed(runs.slice(0, 30));
  const due = runs.slice(30).flatMap((event) => engine.learn(event, statedSpan(event).finishedAtMs));
  engine.publish(KEY, train(engine.jobFor(due.at(-1))));
  for (const bytes of [15, 95])
    expect(factorOff(engine.forecast(request({ inputs: { bytes } })).prediction.seconds, 3 * bytes)).toBeLessThan(1.1);
});

describe("killed runs", () => {
  const timingOut = (seed) =>
    stream(400, seed, (random) => {
      const seconds = 5400 * noise(random, 0.8);
      const ending = seconds > 3000 ? { status: "failed", endReason: "timeout" } : {};
      return { limits: { seconds: 3000 }, durationSeconds: Math.min(seconds, 3000), ...ending };
    });

  test.each(SEEDS)("are lower bounds, where three in four time out (seed %i)", (seed) => {
    for (const source of [streamed(timingOut(seed)), Predictor.fromHistory(timingOut(seed))]) {
      const { prediction, seconds } = source.forecast(request());
      expect(factorOff(prediction.seconds, 5400)).toBeLessThan(1.5);
      expect(chanceWithin(seconds, 3000)).toBeLessThan(0.35);
    }
  });

  test("a task that will probably pass its limit is cut there, and says so", () => {
    const { quantiles, warnings } = Predictor.fromHistory(timingOut(1)).predict(request({ limits: { seconds: 3000 } }));
    expect(quantiles).toMatchObject({ p50: 3000, p95: 3000 });
    expect(warnings).toEqual([expect.stringMatching(/^may-pass-limit: there is a [678]\d% chance/)]);
  });

  test("hangs are not", () => {
    const runs = stream(200, 1, (random, index) =>
      index % 10 === 3
        ? { status: "failed", endReason: "timeout", durationSeconds: 3000 }
        : { durationSeconds: 100 * noise(random, 0.1) },
    );
    expect(Predictor.fromHistory(runs).predict(request()).quantiles.p95).toBeLessThan(130);
  });
});

test("a limit far beyond any seen is not extrapolated from", () => {
  const runs = stream(200, 1, (random, index) => {
    const seconds = 300 * 2 ** (index % 4);
    return { limits: { seconds }, durationSeconds: (seconds ** 1.5 / 100) * noise(random, 0.1) };
  });
  const { seconds, warnings } = Predictor.fromHistory(runs).predict(request({ limits: { seconds: 1e6 } }));
  expect(seconds).toBeLessThan(2400);
  expect(warnings).toEqual([expect.stringContaining("limits.seconds was at most 2400")]);
});

describe("evidence stays where it belongs", () => {
  const scatter = (run, hour, size, chunks) =>
    [
      { id: `${run}/split`, task: "split", startedAt: timeAt(hour), durationSeconds: 100 * size },
      ...Array.from({ length: chunks }, (_, at) => ({
        id: `${run}/${at}`,
        startedAt: timeAt(hour + 0.5),
        durationSeconds: 50 * size + (at % 3),
      })),
    ].map((event) => eventSchema.parse({ task: "align", run, subject: "S", ...event }));
  const random = seededRandom(1);
  const history = Array.from({ length: 20 }, (_, hour) => scatter(`r${hour}`, hour, noise(random, 0.8), 10)).flat();

  test("no number of finished siblings hides the upstream task", () => {
    const engine = streamed([...history, ...scatter("now", 30, 3, 300)]);
    expect(factorOff(engine.forecast(request({ run: "now", subject: "S" })).prediction.seconds, 150)).toBeLessThan(1.1);
  });

  test("a request that names no run gets its subject's latest context", () => {
    const predictor = Predictor.fromHistory([...history, ...scatter("now", 30, 3, 0)]);
    expect(factorOff(predictor.predict(request({ subject: "S" })).seconds, 150)).toBeLessThan(1.15);
  });

  test("one workflow's traffic never evicts another's context", () => {
    const engine = streamed([...history, ...scatter("now", 30, 3, 0)]);
    const ask = () => engine.forecast(request({ run: "now", subject: "S" })).prediction;
    const before = ask();
    const busy = eventSchema.parse({
      id: "x",
      workflow: "busy",
      task: "t",
      startedAt: timeAt(24 * 500),
      durationSeconds: 1,
    });
    for (let at = 0; at < 30_000; at++) engine.learn({ ...busy, id: `${at}` }, Date.parse(timeAt(24 * 501)));
    expect(ask()).toEqual(before);
  });

  test("a task that is fast on one host moves no other task there", () => {
    const on = (task, secondsOn) =>
      stream(120, 1, (random, index) => ({
        task,
        machine: { host: `h${index % 4}` },
        durationSeconds: secondsOn(index % 4) * noise(random, 0.3),
      }));
    const cached = (host) => (host === 3 ? 60 : 600);
    const predictor = Predictor.fromHistory([...on("align", () => 3000), ...on("a", cached), ...on("b", cached)]);
    expect(factorOff(predictor.predict(request({ machine: { host: "h3" } })).seconds, 3000)).toBeLessThan(1.2);
    expect(factorOff(predictor.predict(request({ task: "a", machine: { host: "h3" } })).seconds, 60)).toBeLessThan(1.3);
  });

  test("a host whose clock is behind is scored, and its new tasks are not overdue", () => {
    const runs = stream(300, 1, (random, index) => ({
      machine: { host: `h${index % 3}` },
      startedAt: timeAt(index / 20 - (index % 3 === 2 ? 2 : 0)),
      durationSeconds: 60 * noise(random, 0.1) * (index % 3 === 2 && index > 150 ? 3 : 1),
    }));
    const engine = new Engine(DEFAULT_SETTINGS);
    for (const [index, run] of runs.entries()) streamed([run], Date.parse(timeAt(index / 20 + 0.06)), engine);
    expect(factorOff(engine.forecast(request({ machine: { host: "h2" } })).prediction.seconds, 180)).toBeLessThan(1.2);

    const nowMs = Date.parse(timeAt(15.1));
    const start = { id: "new", task: "align", status: "running", machine: { host: "h2" }, startedAt: timeAt(13.1) };
    engine.learn(eventSchema.parse(start), nowMs);
    expect(Math.abs(engine.knowledge.running(nowMs)[0].startedAtMs - nowMs)).toBeLessThan(180_000);
  });

  test("a bare name borrows from its own workflow's task before another's", () => {
    const named = (workflow, task, count, seconds) =>
      table(count, 1, () => ({ workflow, task, durationSeconds: seconds }));
    const predictor = Predictor.fromHistory([
      ...named("rnaseq", "RNASEQ:ALIGN", 6, 500),
      ...named("other", "align", 60, 5),
    ]);
    expect(predictor.predict(request({ workflow: "rnaseq", task: "ALIGN" }))).toMatchObject({
      seconds: 500,
      borrowedFrom: { workflow: "rnaseq", task: "RNASEQ:ALIGN" },
    });
  });
});

test("a slow workflow run is noticed in its first tasks, and carried to task types that have not started", () => {
  const random = seededRandom(1);
  const runOf = (day, slowness, tasks) =>
    tasks.flatMap((task, stage) =>
      table(4, day, (_, index) => ({
        id: `${day}/${task}/${index}`,
        task,
        run: `day-${day}`,
        startedAt: timeAt(24 * day + stage),
        durationSeconds: 100 * (stage + 1) * slowness * noise(random, 0.05),
      })),
    );
  const history = Array.from({ length: 25 }, (_, day) => runOf(day, noise(random, 0.4), ["trim", "sort", "align"]));
  for (const slowness of [0.6, 1.8]) {
    const predictor = Predictor.fromHistory([...history.flat(), ...runOf(30, slowness, ["trim"])]);
    expect(factorOff(predictor.predict(request({ run: "day-30" })).seconds, 300 * slowness)).toBeLessThan(1.2);
  }
});

test("until its first task ends, a workflow run may be as good or bad as any before", () => {
  const random = seededRandom(2);
  const history = Array.from({ length: 20 }, (_, day) => {
    const slowness = noise(random, 0.4);
    return table(12, day, (_, index) => ({
      run: `day-${day}`,
      startedAt: timeAt(24 * day + index),
      durationSeconds: 100 * slowness * noise(random, 0.05),
    }));
  });
  const { p05, p95 } = Predictor.fromHistory(history.flat()).predict(request({ run: "tomorrow" })).quantiles;
  expect(Math.log(p95 / p05) / (2 * 1.645)).toBeGreaterThan(0.3);
});

describe("new job names", () => {
  const USUAL = { ann: 60, bo: 7200 };
  const jobs = (count, secondsOf) =>
    stream(count, 1, (random, index) => {
      const user = index % 2 ? "ann" : "bo";
      const task = `job ${index.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit])}`;
      return { task, inputs: { user }, startedAt: timeAt(3 * index), durationSeconds: secondsOf(user, random) };
    });
  const steady = (user, random) => USUAL[user] * noise(random, 0.3);

  test("are answered from the same user's jobs, with the source named", () => {
    const prediction = Predictor.fromHistory(jobs(200, steady)).predict(
      request({ task: "new", inputs: { user: "bo" } }),
    );
    expect(prediction).toMatchObject({ basis: "similar", similarBy: "user-and-request", samples: 0 });
    expect(factorOff(prediction.seconds, 7200)).toBeLessThan(1.15);
    expect(factorOff(prediction.quantiles.p95 / prediction.quantiles.p05, Math.exp(2 * 1.645 * 0.3))).toBeLessThan(1.3);
  });

  test("go first by names that differ only in numbers", () => {
    const numbered = stream(6, 2, (_, index) => ({
      task: `md_${index}`,
      inputs: { user: "ann" },
      durationSeconds: 900,
    }));
    const predictor = Predictor.fromHistory([...numbered, ...jobs(200, steady)]);
    expect(predictor.predict(request({ task: "md_77", inputs: { user: "ann" } })).seconds).toBeCloseTo(900);
  });

  test("get no answer where such answers have not helped", () => {
    const predictor = Predictor.fromHistory(jobs(200, (_, random) => 100 * noise(random, 3)));
    expect(predictor.predict(request({ task: "new", inputs: { user: "bo" } })).basis).toBe("none");
  });

  test("cost no task type until they come again", () => {
    const once = jobs(1000, steady);
    const engine = streamed(once);
    const { task, durationSeconds } = once.at(-1);
    expect(engine.knowledge.tasks()).toHaveLength(200);
    expect(engine.forecast(request({ task })).prediction).toMatchObject({ basis: "history", samples: 1 });
    streamed([{ ...once.at(-1), id: "again", durationSeconds }], undefined, engine);
    expect(engine.knowledge.task(taskKey(once.at(-1)))).toMatchObject({ samples: 2 });
  });
});

describe("an imported history", () => {
  const runs = stream(260, 1, (random, index) => sized(random, { factor: index < 180 ? 1 : 3 }));
  const imported = (events) => {
    const predictor = Predictor.fromHistory(events);
    predictor.model(KEY);
    return predictor;
  };

  test("is scored about as it would have been live, and an old change is learned without an alarm", () => {
    const [live, after] = [streamed(runs), imported(runs)].map(({ knowledge }) => knowledge.task(KEY));
    expect(live.changePointsMs).toHaveLength(1);
    expect(after).toMatchObject({ drifting: false, drift: undefined, model: { change: { runs: 80 } } });
    expect(after.rollingRae).toBeCloseTo(live.rollingRae, 1);
  });

  test("raises no alarm about the present where a model was already serving", () => {
    const engine = streamed(runs.slice(0, 180));
    const nowMs = Date.parse(timeAt(24 * 90));
    streamed(
      runs.slice(180).map((run) => ({ ...run, imported: true })),
      nowMs,
      engine,
    );
    expect(engine.knowledge.task(KEY, nowMs)).toMatchObject({ drifting: false, changePointsMs: [] });
    expect(factorOff(engine.forecast(request({ inputs: { bytes: 4e7 } })).prediction.seconds, 135)).toBeLessThan(1.1);
  });

  test.each(["subject", "parents"])("finds upstream tasks by %s that were imported after their children", (link) => {
    const events = pipeline(61, 1).map((event) =>
      link === "subject"
        ? event
        : {
            ...event,
            subject: undefined,
            parents: event.task === "align" ? [event.id.replace("align", "trim")] : undefined,
          },
    );
    const last = events.pop();
    const engine = new Engine(DEFAULT_SETTINGS);
    const due = new Map();
    for (const task of ["align", "trim"]) {
      for (const event of events.filter((each) => each.task === task))
        for (const each of engine.learn({ ...event, imported: true }, Date.parse(timeAt(99)))) due.set(each.key, each);
      for (const [key, each] of due) engine.publish(key, train(engine.jobFor(each)));
      due.clear();
    }
    expect(factorOff(engine.forecast(last).prediction.seconds, last.durationSeconds)).toBeLessThan(1.2);
  });

  test("gives the same answers in any order", () => {
    const asked = request({ inputs: { bytes: 4e7 } });
    expect(imported(runs.toReversed()).predict(asked)).toEqual(imported(runs).predict(asked));
  });
});

describe("a request that leaves out what the duration depends on", () => {
  /** The share of the runs within the 90% interval that each would get if it were asked about without some fields. */
  function coverageWithout(runs: TaskEvent[], leftOut: (event: TaskEvent) => object) {
    const predictor = Predictor.fromHistory(runs);
    const isCovered = (event) => {
      const { p05, p95 } = predictor.predict(request({ ...event, run: undefined, ...leftOut(event) })).quantiles;
      expect(p95 / p05).toBeLessThan(10);
      return p05 <= event.durationSeconds && event.durationSeconds <= p95;
    };
    return runs.filter(isCovered).length / runs.length;
  }

  test.each(SEEDS)("may be for any subject, though the largest ran last (seed %i)", (seed) => {
    const runs = stream(36, seed, (random, index) => ({
      run: `run-${Math.floor(index / 12)}`,
      subject: `S${index % 12}`,
      durationSeconds: (100 + 35 * (index % 12)) * noise(random, 0.06),
    }));
    expect(coverageWithout(runs, () => ({ subject: undefined }))).toBeGreaterThan(0.8);
  });

  test.each(SEEDS)("may have any value of a label (seed %i)", (seed) => {
    const runs = stream(200, seed, (random) => {
      const inputs = { bytes: 10 + 90 * random(), mode: random() < 0.6 ? "paired" : "single" };
      return { inputs, durationSeconds: inputs.bytes * (inputs.mode === "paired" ? 3 : 1) * noise(random, 0.05) };
    });
    expect(coverageWithout(runs, ({ inputs }) => ({ inputs: { bytes: inputs.bytes } }))).toBeGreaterThan(0.8);
  });

  test.each(SEEDS)("may go to any kind of machine (seed %i)", (seed) => {
    const runs = stream(200, seed, (random) => {
      const [bytes, type] = [10 + 90 * random(), random() < 0.6 ? "old" : "new"];
      return {
        inputs: { bytes },
        machine: { type },
        durationSeconds: bytes * (type === "old" ? 2 : 1) * noise(random, 0.05),
      };
    });
    expect(coverageWithout(runs, () => ({ machine: undefined }))).toBeGreaterThan(0.8);
  });
});
