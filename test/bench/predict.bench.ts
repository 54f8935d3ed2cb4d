import { RuncastClient } from "@runcast/client";
import { ascending, sortedQuantile, type TaskStatus } from "@runcast/model";
import { Redis } from "ioredis";
import { eventually } from "../support/system.ts";
import { judge, megabytes, printTable, sizesFromFlags, whole } from "./support/report.ts";
import { type Stack, withStack } from "./support/stack.ts";
import { batchesOf, requestOf } from "./support/workload.ts";

const sizes = sizesFromFlags({ runs: 2_000, calls: 1_000, rounds: 5 });

const IN_FLIGHT = 64;
/** Calls in flight are cheaper, so a round takes this many times as many. */
const IN_FLIGHT_FACTOR = 5;
const SERVED_TYPE = 0;
/** Two, so that one is always waiting while the other is trained. */
const TRAINED_TYPES = [100, 200];
const TRAINED_RUNS = 5_000;

class Timings {
  readonly #microseconds: number[] = [];
  #elapsedMs = 0;

  async add<T>(inputs: T[], inFlight: number, call: (input: T) => Promise<unknown>): Promise<void> {
    const waiting = inputs.values();
    const caller = async () => {
      for (const input of waiting) {
        const sentAtMs = performance.now();
        await call(input);
        this.#microseconds.push(1000 * (performance.now() - sentAtMs));
      }
    };
    const startedAtMs = performance.now();
    await Promise.all(Array.from({ length: inFlight }, caller));
    this.#elapsedMs += performance.now() - startedAtMs;
  }

  at(level: number): number {
    return sortedQuantile(ascending(this.#microseconds), level);
  }

  get perSecond(): number {
    return (1000 * this.#microseconds.length) / this.#elapsedMs;
  }
}

async function learnHistory({ api }: Stack): Promise<void> {
  const loads = [
    { types: 1, firstType: SERVED_TYPE, runsPerType: sizes.runs },
    ...TRAINED_TYPES.map((firstType) => ({ types: 1, firstType, runsPerType: TRAINED_RUNS })),
  ];
  for (const load of loads) for (const batch of batchesOf(load)) await api("collector").send(batch);
  await api("predictor").settle(0, 600_000);
}

/** Runs the work between two readings that both show the trainer with a job. */
async function whileTraining({ api }: Stack, work: () => Promise<void>): Promise<void> {
  const predictor = api("predictor");
  for (const type of TRAINED_TYPES) {
    const { workflow, task } = requestOf(type, 0);
    await predictor.post("/v1/retrain", { workflow, task });
  }
  await eventually("a training", async () => (await predictor.status()).training.active > 0);
  await work();
  const { training } = await predictor.status();
  if (training.active + training.pending === 0) throw new Error("the trainer finished first: lower --calls");
  await predictor.settle();
}

await withStack({}, async (stack) => {
  await learnHistory(stack);
  const redis = new Redis(stack.redis.url);
  const client = new RuncastClient({ redis: stack.redis.url, timeoutMs: 30_000 });
  let nextRun = sizes.runs;
  const ping = (timings: Timings, count: number, inFlight: number) =>
    timings.add(Array.from({ length: count }), inFlight, () => redis.ping());
  // No model is asked about a task that was never seen, which leaves the cost of the RPC itself.
  const echo = (timings: Timings, count: number, inFlight: number) =>
    timings.add(Array.from({ length: count }), inFlight, () => client.predict({ task: "unknown" }));
  const predict = (timings: Timings, count: number, inFlight: number) =>
    timings.add(
      Array.from({ length: count }, () => requestOf(SERVED_TYPE, nextRun++)),
      inFlight,
      async (request) => {
        const { basis, usageQuantiles } = await client.predict(request);
        if (basis !== "model" || !usageQuantiles) throw new Error(`an answer came from ${basis}, or without usage`);
      },
    );

  const [pings, echoes, idle, busy] = [new Timings(), new Timings(), new Timings(), new Timings()];
  const [manyPings, many] = [new Timings(), new Timings()];
  try {
    for (const warmUp of [ping, echo, predict]) await warmUp(new Timings(), 2 * IN_FLIGHT_FACTOR * sizes.calls, 4);
    // In turns, so that whatever else the machine does weighs on both sides of each ratio.
    for (let round = 0; round < sizes.rounds; round++) {
      await ping(pings, sizes.calls, 1);
      await echo(echoes, sizes.calls, 1);
      await predict(idle, sizes.calls, 1);
      await ping(manyPings, IN_FLIGHT_FACTOR * sizes.calls, IN_FLIGHT);
      await predict(many, IN_FLIGHT_FACTOR * sizes.calls, IN_FLIGHT);
      await whileTraining(stack, () => predict(busy, sizes.calls, 1));
    }
  } finally {
    client.close();
    redis.disconnect();
  }

  const predictor = stack.api("predictor");
  const { model } = (await predictor.get<{ tasks: TaskStatus[] }>("/v1/tasks")).tasks[0]!;
  const { events, redisMemoryBytes } = await predictor.status();
  console.log(`The model is ${model!.learner}, fitted to ${whole(model!.trainedOnRuns)} runs.`);
  console.log(`Redis holds ${whole(events.accepted)} events in ${megabytes(redisMemoryBytes)} MB.`);
  const measured = {
    "PING, one at a time": pings,
    "unknown task, one at a time": echoes,
    "predict, one at a time": idle,
    "predict, trainer busy": busy,
    [`PING, ${IN_FLIGHT} in flight`]: manyPings,
    [`predict, ${IN_FLIGHT} in flight`]: many,
  };
  printTable(
    ["call", "p50 µs", "p99 µs", "calls/s"],
    Object.entries(measured).map(([name, each]) => [name, ...[each.at(0.5), each.at(0.99), each.perSecond].map(whole)]),
  );
  judge([
    { what: "one at a time: p50 over PING's", value: idle.at(0.5) / pings.at(0.5), atMost: 4.5 },
    {
      what: `${IN_FLIGHT} in flight: % of PING's rate`,
      value: (100 * many.perSecond) / manyPings.perSecond,
      atLeast: 15,
    },
    { what: "trainer busy: p99 over the idle p99", value: busy.at(0.99) / idle.at(0.99), atMost: 3 },
  ]);
});
