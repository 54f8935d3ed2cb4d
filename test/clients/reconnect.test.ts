import { RuncastClient } from "@runcast/client";
import { expect, test } from "vitest";
import { startLocalRedis } from "../support/redis.ts";
import { eventually, startUp, withRedis } from "../support/system.ts";

test("a call in flight fails when Redis dies, and the same client works once it is back", async ({
  onTestFinished,
}) => {
  const redis = await startLocalRedis();
  onTestFinished(() => redis.remove());
  const client = new RuncastClient({ redis: redis.url, timeoutMs: 200_000 });
  onTestFinished(() => client.close());

  const inFlight = client.predict({ task: "align" }).catch((error) => error);
  await eventually("the call to be queued", () => withRedis(redis.url, (connection) => connection.llen("runcast:rpc")));
  await redis.kill();
  expect(await inFlight).toMatchObject({ kind: "unavailable" });
  expect(await client.predictSeconds({ task: "align" }, { fallback: "mine" })).toBe("mine");

  await redis.start();
  const system = await startUp({ env: { RUNCAST_REDIS_URL: redis.url } });
  onTestFinished(() => system.stop());
  expect(await client.predict({ id: "after", task: "align" })).toMatchObject({ id: "after" });
});
