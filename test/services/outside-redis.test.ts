import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import type { RedisOptions } from "../../infra/local/redis.ts";
import { freePort } from "../../infra/local/server.ts";
import { makeCertificate } from "../support/certificate.ts";
import { startLocalRedis } from "../support/redis.ts";
import { startRelay } from "../support/relay.ts";
import { runsOf } from "../support/runs.ts";
import { eventually, startUp, temporaryFolder, withRedis, withStore } from "../support/system.ts";

async function redisWith(options: RedisOptions = {}) {
  const redis = await startLocalRedis(options);
  onTestFinished(() => redis.remove());
  return redis;
}

async function upOn(url: string, env = {}) {
  const system = await startUp({ args: ["--redis", url], env });
  onTestFinished(() => system.stop());
  return system;
}

test("works over rediss:// as an ACL user confined to its own keys, and shows the password nowhere", async () => {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { certFile, keyFile } = makeCertificate(folder);
  const [port, password] = [await freePort(), "acl-password-of-the-test"];
  const tls = [`tls-port ${port}`, `tls-cert-file ${certFile}`, `tls-key-file ${keyFile}`, "tls-auth-clients no"];
  const redis = await redisWith({
    config: [...tls, `user runcast on >${password} ~runcast:* +@all -@dangerous +info`],
  });
  const env = { RUNCAST_REDIS_CA_FILE: certFile, RUNCAST_LOG_LEVEL: "debug" };

  const system = await upOn(`rediss://runcast:${password}@127.0.0.1:${port}`, env);
  await system.send(runsOf("align", 0, 30));
  await system.settle();
  expect(await system.post("/v1/predict", { task: "align" })).toMatchObject({ basis: "model" });
  expect(await withRedis(redis.url, (admin) => admin.acl("LOG"))).toEqual([]);

  const refusal = await upOn(`rediss://runcast:${password}-not@127.0.0.1:${port}`, env).then(() => "", String);
  expect(refusal).toMatch(/cannot use Redis at .*WRONGPASS/);
  const processes = execFileSync("ps", ["-axww", "-o", "args"], { encoding: "utf8" });
  expect(system.process.output + refusal + processes).not.toContain(password);
});

test("loses nothing through the promotion of a replica that was behind", async () => {
  const primary = await redisWith({ config: ["repl-diskless-sync-delay 0"] });
  const { password } = primary;
  const replica = await redisWith({
    password,
    config: [`replicaof 127.0.0.1 ${primary.port}`, `masterauth ${password}`],
  });
  const address = await startRelay(primary.port);
  onTestFinished(() => address.close());
  const system = await upOn(`redis://:${password}@127.0.0.1:${address.port}`);
  const acceptedAt = (url: string) =>
    withStore(url, (store) => store.redis.hget(store.shardOf("default").keys.state, "accepted"));

  await system.send(runsOf("align", 0, 20));
  await eventually("replication", async () => (await acceptedAt(replica.url)) === "20");
  await withRedis(replica.url, (redis) => redis.replicaof("NO", "ONE"));
  expect(await system.send(runsOf("align", 20, 20))).toMatchObject({ accepted: 20 });
  expect(await acceptedAt(replica.url)).toBe("20");

  // The old primary stays up, demoted, with Runcast's connections still open to it.
  address.retarget(replica.port);
  await withRedis(primary.url, async (redis) => {
    await redis.config("SET", "masterauth", password);
    await redis.replicaof("127.0.0.1", replica.port);
  });
  await eventually("the refill", async () => (await acceptedAt(replica.url)) === "40");
  await eventually("new events to be taken", () => system.send(runsOf("align", 30, 30)));
  expect((await system.settle(60)).events.accepted).toBe(60);
  expect(await system.rpc("predict", { task: "align" })).toMatchObject({ basis: "model", samples: 60 });
});

test("refuses a Redis that evicts, and another number of shards than its data has", async () => {
  const evicting = await redisWith({ config: ["maxmemory-policy allkeys-lru"] });
  await expect(upOn(evicting.url)).rejects.toThrow(/maxmemory-policy is allkeys-lru/);
  const { url } = await redisWith();
  await upOn(url, { RUNCAST_SHARDS: "3" });
  await expect(upOn(url, { RUNCAST_SHARDS: "4" })).rejects.toThrow(/has 3 shards, and RUNCAST_SHARDS is 4/);
});

test("refuses data of a newer format untouched, at the start and while running", async () => {
  const redis = await redisWith();
  const system = await upOn(redis.url);
  await withStore(redis.url, async ({ redis: connection, shards }) => {
    for (const key of ["runcast:state", ...shards.map(({ keys }) => keys.state)])
      await connection.hset(key, "format", 99);
  });
  await expect(system.send(runsOf("align", 0, 1))).rejects.toThrow(/503.*newer Runcast/);
  await system.process.end();

  const changes = () =>
    withRedis(redis.url, async (connection) => /since_last_save:\d+/.exec(await connection.info())![0]);
  await withRedis(redis.url, (connection) => connection.del("runcast:{queue}:training:stalled-check"));
  const before = await changes();
  await expect(upOn(redis.url)).rejects.toThrow(/format 99, from a newer Runcast/);
  expect(await changes()).toBe(before);
});
