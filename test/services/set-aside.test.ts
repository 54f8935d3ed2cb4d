import { eventSchema, type TaskEvent, taskKey } from "@runcast/contract";
import { Knowledge } from "@runcast/model";
import { Service } from "@runcast/service-kit";
import * as store from "@runcast/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { Fold } from "../../services/collector/src/fold.ts";
import { parseLines, runCli } from "../support/cli.ts";
import { startRedis } from "../support/redis.ts";
import { runsOf } from "../support/runs.ts";
import { startUp } from "../support/system.ts";

const KEY = taskKey({ workflow: "default", task: "align" });
const EVENTS = runsOf("align", 0, 500).map((run) => eventSchema.parse(run));
// The second commit has one of each, so one commit is under way when the knowledge is spoiled.
const [UNDIGESTED, HALF_APPLIED] = [EVENTS[260]!, EVENTS[300]!];

/** No known event fails, so the faults are put in. `apply` fails after it has changed the knowledge. */
function breakTheFold(): void {
  const real = Object.getOwnPropertyDescriptors(Knowledge.prototype);
  vi.spyOn(Knowledge.prototype, "digest").mockImplementation(function (this: Knowledge, notice, ...rest) {
    if (notice.kind === "event" && notice.event.id === UNDIGESTED.id) throw new Error("digest broke");
    return real.digest.value!.call(this, notice, ...rest);
  });
  vi.spyOn(Knowledge.prototype, "apply").mockImplementation(function (this: Knowledge, entry) {
    real.apply.value!.call(this, entry);
    if (entry.kind === "finished" && entry.run.event.id === HALF_APPLIED.id) throw new Error("apply broke");
  });
  onTestFinished(() => void vi.restoreAllMocks());
}

test("an event that cannot be learned is set aside whole, counted, shown, and taken when it is sent again", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.remove());
  const settings = { RUNCAST_REDIS_URL: redis.url, RUNCAST_TOKEN: "t".repeat(16), RUNCAST_LOG_LEVEL: "silent" };
  const service = new Service("test", settings);
  onTestFinished(() => service.stop());
  const data = await store.connectStore(service);
  const shard = data.shardOfTask(KEY);
  const candidateOf = (event: TaskEvent) => ({ event, text: JSON.stringify(event) });
  for (const from of [0, 250]) await store.admit(shard, EVENTS.slice(from, from + 250).map(candidateOf), 1_000);

  breakTheFold();
  const [leader, follower] = [new store.Replicas(service, data), new store.Replicas(service, data)];
  const fold = new Fold(service, data, leader);
  while ((await store.readStatus(data)).foldLag > 0) {
    const [replica] = await leader.hold([shard]);
    await fold.take(replica!, (await store.readInboxes(data.redis, [shard]))[0]!);
  }

  await follower.hold([shard]);
  expect(leader.task(KEY)?.samples).toBe(498);
  expect([...leader.of("default").snapshot()]).toEqual([...follower.of("default").snapshot()]);
  expect(await store.readHistory(data, KEY, "succeeded")).toHaveLength(498);
  expect(await store.readStatus(data)).toMatchObject({
    events: { accepted: 498, rejected: 2 },
    setAside: 2,
    recentRejects: [
      { id: HALF_APPLIED.id, reason: expect.stringMatching(/could not be learned.*apply broke/) },
      { id: UNDIGESTED.id, reason: expect.stringMatching(/could not be learned.*digest broke/) },
    ],
  });

  const system = await startUp({ args: ["--redis", redis.url] });
  onTestFinished(() => system.stop());
  const { stdout } = await runCli(["export", "--set-aside", "--data", system.dataDir]);
  const kept = parseLines(stdout);
  expect(kept).toEqual([UNDIGESTED, HALF_APPLIED]);
  expect(await system.send(kept)).toMatchObject({ accepted: 2 });
  expect(await system.post("/v1/predict", { task: "align" })).toMatchObject({ samples: 500 });
});
