import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { documentedUsers, redisCli } from "../support/redis-topologies.ts";
import { runsOf } from "../support/runs.ts";
import { startUp } from "../support/system.ts";

test("a backup is restored as docs/failures.md says, and the events since then come back by themselves", async () => {
  let system = await startUp();
  onTestFinished(() => system.stop());
  const { dataDir } = system;
  await system.send(runsOf("align", 0, 30));
  await system.settle();

  const { port, password } = new URL(system.redis);
  const backup = join(dataDir, "backup.rdb");
  for (const user of documentedUsers("secret"))
    await redisCli(password, "-p", port, "ACL", "SETUSER", ...user.split(" "));
  await redisCli("secret", "--user", "backup", "-p", port, "--rdb", backup);
  const model = (await system.post<{ model: object }>("/v1/predict", { task: "align" })).model;
  await system.send(runsOf("later", 30, 2));
  await system.process.end();

  rmSync(join(dataDir, "redis/appendonlydir"), { recursive: true });
  renameSync(backup, join(dataDir, "redis/appendonly.aof"));
  system = await startUp({ dataDir });
  expect(await system.post("/v1/predict", { task: "align" })).toMatchObject({ basis: "model", model, samples: 30 });
  expect(await system.settle(32)).toMatchObject({ events: { accepted: 32 }, gaps: [] });
  expect((await system.metrics())['runcast_events_total{outcome="accepted"}']).toBe(2);
});
