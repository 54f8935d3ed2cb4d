import type { Prediction, TaskEventInput } from "@runcast/contract";
import { expect, onTestFinished, test } from "vitest";
import { startLocalRedis } from "../support/redis.ts";
import { runsOf } from "../support/runs.ts";
import { eventually, RuncastProcess, startUp, type UpOptions, withStore } from "../support/system.ts";
import { wideTasks } from "../support/wide-tasks.ts";

async function up(options: UpOptions) {
  const system = await startUp(options);
  onTestFinished(() => system.stop());
  return system;
}

const WORKFLOWS = ["rnaseq", "chipseq", "nightly", "mag"];
const HOSTS = { fast: 0.5, slow: 2, usual: 1 };

/** Only the first workflow runs on every host, and the last one starts late, so workflows need what they share. */
function eventsOfRound(round: number): TaskEventInput[] {
  return WORKFLOWS.slice(0, round < 12 ? -1 : undefined).flatMap((workflow, at) => {
    const [host, slowness] = Object.entries(HOSTS)[at === 0 ? round % 3 : 2]!;
    const spec = { workflow, run: `run-${round}`, machine: { host } };
    const align = { ...runsOf("align", round, 1, slowness * (1 + at))[0]!, ...spec };
    const startedAt = new Date(Date.parse(align.startedAt!) + 600_000).toISOString();
    const sort = { ...spec, id: `sort-${round}`, task: "sort", parents: [align.id], startedAt };
    return [align, { ...sort, durationSeconds: align.durationSeconds! / 4 }];
  });
}

test("one shard and one collector give the same answers as sixteen shards and two collectors", async () => {
  const [one, many] = await Promise.all([up({ env: { RUNCAST_SHARDS: "1" } }), up({})]);
  const env = { RUNCAST_REDIS_URL: many.redis, RUNCAST_DATA_DIR: `${many.dataDir}/second`, RUNCAST_PORT: "0" };
  const second = await new RuncastProcess(["collector"], env).start();
  onTestFinished(() => void second.end());
  await eventually("the second collector's share", () => /"shards":\[(\d+,){7}\d+]/.test(second.output));
  const owners = await withStore(many.redis, (store) =>
    store.redis.hmget(store.home.keys.foldOwners, ...WORKFLOWS.map((name) => String(store.shardOf(name).index))),
  );
  expect(new Set(owners).size, "collectors that fold these workflows").toBe(2);

  const requests = [...WORKFLOWS, "unseen"].flatMap((workflow) =>
    Object.keys(HOSTS).map((host) => ({ workflow, task: "align", inputs: { bytes: 5e7 }, machine: { host } })),
  );
  const transcriptOf = async (system: typeof one) => {
    const answers: Prediction[][] = [];
    for (let round = 0; round < 20; round++) {
      // One event at a time, or a model could be published before the next event in one system and after it in the other.
      for (const event of eventsOfRound(round)) {
        await system.send(event);
        await system.settle();
      }
      answers.push(await system.post("/v1/predict", requests));
    }
    return { answers, tasks: await system.get("/v1/tasks") };
  };
  const [expected, actual] = await Promise.all([transcriptOf(one), transcriptOf(many)]);
  expect(actual).toEqual(expected);
  expect(actual.answers.at(-1)!.at(-1), "a borrowed answer").toMatchObject({ basis: "similar" });
});

test("tasks with thousands of parents are stored in small steps", async () => {
  // Redis drops a connection whose command or reply is larger than this, and then the system would never settle.
  const limits = ["client-query-buffer-limit 2mb", "client-output-buffer-limit normal 6mb 0 0"];
  const redis = await startLocalRedis({ config: limits });
  onTestFinished(() => redis.remove());
  const system = await up({ args: ["--redis", redis.url] });
  const events = wideTasks();
  for (let from = 0; from < events.length; from += 20) {
    await eventually("the events to be taken", () => system.send(events.slice(from, from + 20)));
  }
  await system.settle(events.length);
  expect(await system.rpc("predict", { workflow: "wide", task: "gather" })).toMatchObject({
    basis: "model",
    samples: 200,
  });
  expect(redis.output).not.toMatch(/buffer/);
});
