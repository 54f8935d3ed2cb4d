import { expect, onTestFinished, test } from "vitest";
import { sharedKafka } from "../support/kafka.ts";
import { predictInPython } from "../support/python-client.ts";
import { startCluster, startSentinels, withServer } from "../support/redis-topologies.ts";
import { eventually, withStore } from "../support/system.ts";
import { failOver } from "./redis-faults.ts";
import { startRig } from "./rig.ts";
import { MODELLED, Traffic } from "./traffic.ts";

test.for([
  { name: "a cluster", start: () => startCluster({ replicas: 1 }) },
  { name: "Sentinel", start: startSentinels },
])("with $name, a replica that was behind takes over, and nothing is lost or doubled", async ({ start }) => {
  const [redis, brokers] = await Promise.all([start(), sharedKafka()]);
  onTestFinished(() => redis.remove());
  const rig = await startRig({ brokers, redisUrl: redis.url });
  onTestFinished(() => rig.remove());
  const traffic = new Traffic(rig);
  traffic.start();
  await eventually("a first model", () => traffic.modelled > 0);
  await traffic.flows();

  const state = await withStore(redis.url, async (store) => store.shardOf("default").keys.state);
  const primary = await redis.primaryOf(state);
  const accepted = async () => Number(await withServer(primary, (server) => server.hget(state, "accepted")));
  await failOver(redis, primary, async () => {
    const replicated = await accepted();
    await eventually("events to lose", async () => (await accepted()) > replicated + 5);
  });
  expect(await redis.primaryOf(state)).not.toBe(primary);
  await traffic.verify();
  expect(traffic.failed.http, "the failover hit work in progress").toBeGreaterThan(0);
  expect(await predictInPython(redis.url, MODELLED)).toMatchObject({ basis: "model" });
});
