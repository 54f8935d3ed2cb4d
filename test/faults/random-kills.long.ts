import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startLocalKafkaCluster } from "../support/kafka.ts";
import { startCluster } from "../support/redis-topologies.ts";
import { scatter } from "../support/runs.ts";
import type { RuncastProcess } from "../support/system.ts";
import { failOver, replicaOf } from "./redis-faults.ts";
import { type Rig, startRig } from "./rig.ts";
import { Traffic } from "./traffic.ts";

const ROUNDS = Number(process.env.RUNCAST_TEST_ROUNDS ?? 4);
const SEEDS = (process.env.RUNCAST_TEST_SEEDS ?? "1,2,3").split(",").map(Number);
/** Between two kills of a lane. Long enough that a service is often at work again when its next one comes. */
const MAX_CALM_MS = 5_000;

let kafka: Awaited<ReturnType<typeof startLocalKafkaCluster>>;
let redis: Awaited<ReturnType<typeof startCluster>>;
let rig: Rig;
let traffic: Traffic;
const kills: Record<string, number> = {};

// The seeds share one system, so each check also covers all that the seeds before it stored.
beforeAll(async () => {
  kafka = await startLocalKafkaCluster();
  redis = await startCluster({ replicas: 1 });
  rig = await startRig({ brokers: kafka.addresses, redisUrl: redis.url });
  traffic = new Traffic(rig, { pauseMs: 400 });
});
afterAll(() => Promise.all([rig?.remove(), redis?.remove(), kafka?.remove()]));

type Fault = [name: string, kill: () => Promise<unknown>];

/** The faults of one round, in lanes that run at the same time, so that failures overlap. A lane has its own servers. */
function lanesOf(draw: () => number): Fault[][] {
  const oneOf = <T>(items: T[]) => items[Math.floor(draw() * items.length)]!;
  const lane = (count: number, make: () => Fault) => Array.from({ length: count }, make);
  const restart = (name: string, service: RuncastProcess): Fault => [
    name,
    () => service.end("SIGKILL").then(() => service.start()),
  ];
  const redisFault = (): Fault => {
    // These three keys are in the slots of the three primaries.
    const [key, cutOffMs] = [oneOf(["a", "b", "c"]), draw() * 2_000];
    const primary = () => redis.whole().then(() => redis.primaryOf(key));
    const restarted: Fault = ["primary, restarted", async () => (await primary()).restart()];
    const lossy: Fault = [
      "primary, replaced with writes lost",
      async () => failOver(redis, await primary(), () => setTimeout(cutOffMs)),
    ];
    return oneOf([
      restarted,
      restarted,
      lossy,
      lossy,
      ["primary, replaced", async () => failOver(redis, await primary())],
      ["replica", async () => (await replicaOf(redis, await primary())).restart()],
    ]);
  };
  const broker = oneOf(kafka.brokers);
  return [
    lane(9, () => restart("collector", oneOf(rig.collectors))),
    lane(7, () => oneOf([restart("trainer", rig.trainer), restart("predictor", rig.predictor)])),
    lane(8, redisFault),
    lane(1, () => ["broker", () => broker.restart()]),
  ];
}

test.for(SEEDS)(`${ROUNDS} rounds of 25 random kills lose and double nothing, with seed %i`, async (seed) => {
  let draws = seed * 10_000;
  const draw = () => scatter((draws += 1));
  for (let round = 1; round <= ROUNDS; round++) {
    traffic.start();
    await traffic.flows();
    const lanes = lanesOf(draw).map((faults) => faults.map((fault) => ({ fault, afterMs: draw() * MAX_CALM_MS })));
    await Promise.all(
      lanes.map(async (lane) => {
        for (const { fault, afterMs } of lane) {
          const [name, kill] = fault;
          await setTimeout(afterMs).then(kill);
          kills[name] = (kills[name] ?? 0) + 1;
        }
      }),
    );
    await traffic.verify();
    const { acknowledged, done: succeeded, failed } = traffic;
    console.log(JSON.stringify({ seed, round, kills, events: acknowledged.length, succeeded, failed }));
  }
  for (const flow of ["http", "rpc", "predict"] as const)
    expect(traffic.failed[flow], `${flow} was hit`).toBeGreaterThan(0);
});
