import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startLocalKafkaCluster } from "../support/kafka.ts";
import { startCluster } from "../support/redis-topologies.ts";
import { scatter } from "../support/runs.ts";
import type { RuncastProcess } from "../support/system.ts";
import { failOver, replicaOf } from "./redis-faults.ts";
import { type Rig, startRig } from "./rig.ts";
import { Traffic } from "./traffic.ts";

const KILLS = Number(process.env.RUNCAST_TEST_KILLS ?? 100);
const SEEDS = (process.env.RUNCAST_TEST_SEEDS ?? "1,2,3").split(",").map(Number);
const KILLS_PER_CHECK = 25;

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

test.for(SEEDS)(`${KILLS} random kills lose and double nothing, with seed %i`, async (seed) => {
  let draws = seed * 10_000;
  const draw = () => scatter((draws += 1));
  const oneOf = <T>(items: T[]) => items[Math.floor(draw() * items.length)]!;
  const dawdle = (maxMs: number) => setTimeout(draw() * maxMs);

  const restart = async (service: RuncastProcess) => {
    await service.end("SIGKILL");
    await dawdle(500);
    await service.start();
  };
  // These three keys are in the slots of the three primaries.
  const anyPrimary = () => redis.whole().then(() => redis.primaryOf(oneOf(["a", "b", "c"])));
  const targets: [name: string, weight: number, kill: () => Promise<unknown>][] = [
    ["collector", 7, () => restart(oneOf(rig.collectors))],
    ["trainer", 3, () => restart(rig.trainer)],
    ["predictor", 2, () => restart(rig.predictor)],
    ["Redis primary, started again at once", 3, async () => (await anyPrimary()).restart()],
    ["Redis primary, replaced", 1, async () => failOver(redis, await anyPrimary())],
    [
      "Redis primary, replaced with writes lost",
      3,
      async () => failOver(redis, await anyPrimary(), () => dawdle(2_000)),
    ],
    ["Redis replica", 1, async () => (await replicaOf(redis, await anyPrimary())).restart()],
    ["broker", 1, () => oneOf(kafka.brokers).restart()],
  ];
  const lots = targets.flatMap((target) => Array<typeof target>(target[1]).fill(target));

  for (let done = 0; done < KILLS; ) {
    traffic.start();
    await traffic.flows();
    do {
      const [name, , kill] = oneOf(lots);
      await dawdle(1_500);
      await kill();
      kills[name] = (kills[name] ?? 0) + 1;
    } while (++done % KILLS_PER_CHECK !== 0 && done < KILLS);
    await traffic.verify();
    const { acknowledged, done: succeeded, failed } = traffic;
    console.log({ seed, done, kills, events: acknowledged.length, succeeded, failed });
  }
  for (const flow of ["http", "rpc", "predict"] as const)
    expect(traffic.failed[flow], `${flow} was hit`).toBeGreaterThan(0);
});
