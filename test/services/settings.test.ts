import { readFileSync } from "node:fs";
import { collectorSchema } from "@runcast/collector";
import { predictorSchema } from "@runcast/predictor";
import { readConfig, serviceSchema, variableName } from "@runcast/service-kit";
import { modelSchema, redisSchema, replicaSchema } from "@runcast/store";
import { trainerSchema } from "@runcast/trainer";
import { expect, onTestFinished, test } from "vitest";
import { privateRedisSchema } from "../../packages/cli/src/up/private-redis.ts";
import { runsOf, secondsFor } from "../support/runs.ts";
import { apiOf, RuncastProcess, startUp } from "../support/system.ts";

const ALIGN = { task: "align", inputs: { bytes: 5e7 } };

test("the docs give every variable, with its default", () => {
  const rows = readFileSync("docs/configuration.md", "utf8").split("\n");
  const schemas = [
    serviceSchema,
    redisSchema,
    privateRedisSchema,
    modelSchema,
    replicaSchema,
    collectorSchema,
    trainerSchema,
    predictorSchema,
  ];
  for (const [field, schema] of schemas.flatMap(({ shape }) => Object.entries(shape))) {
    const row = rows.findLast((line) => line.split("|")[1]?.includes(`\`${variableName(field)}\``));
    const { data: fallback } = schema.safeParse(undefined);
    expect(row, variableName(field)).toContain(["string", "number"].includes(typeof fallback) ? String(fallback) : "|");
  }
});

test("a bad setting is named, and its value is not", () => {
  expect(() => readConfig(redisSchema, { RUNCAST_REDIS_URL: "http://:secret@host" })).toThrow(
    /^RUNCAST_REDIS_URL: expected redis:(?!.*secret)/,
  );
  expect(() => readConfig(collectorSchema, { RUNCAST_KAFKA_PASSWORD: "secret" })).toThrow(/RUNCAST_KAFKA_USERNAME/);
});

test("the pinned two-stage method is served, alike by a second predictor whose cache holds no model", async () => {
  const env = { RUNCAST_STAGE1: "forest", RUNCAST_STAGE2: "forest" };
  const system = await startUp({ env });
  onTestFinished(() => system.stop());
  const { redis, token } = system;
  const own = { RUNCAST_REDIS_URL: redis, RUNCAST_TOKEN: token, RUNCAST_PORT: "0", RUNCAST_MODEL_CACHE_BYTES: "1" };
  const second = await new RuncastProcess(["predictor"], { ...env, ...own }).start();
  const api = apiOf({ http: second.http, redis, token });

  await system.send(runsOf("align", 0, 80).map((run) => ({ ...run, usage: { cpuSeconds: run.durationSeconds! } })));
  await Promise.all([system.settle(), api.settle()]);
  const prediction = await system.post<{ seconds: number }>("/v1/predict", ALIGN);
  expect(prediction).toMatchObject({ basis: "model", model: { learner: "two-stage" } });
  expect(prediction.seconds / secondsFor(5e7)).toBeCloseTo(1, 1);
  expect(await api.post("/v1/predict", ALIGN)).toEqual(prediction);
  expect(await second.end()).toBe(0);
});

test("a training that takes too long fails, and leaves no job behind", async () => {
  const slowLearner = { RUNCAST_STAGE1: "ml-random-forest", RUNCAST_STAGE2: "ml-random-forest" };
  const system = await startUp({ env: { ...slowLearner, RUNCAST_TRAINING_TIMEOUT_SECONDS: "1" } });
  onTestFinished(() => system.stop());
  await system.send(runsOf("align", 0, 2_000));
  await system.settle();
  expect((await system.metrics())['runcast_trainings_total{outcome="failed"}']).toBeGreaterThan(0);
  expect(await system.rpc("predict", ALIGN)).toMatchObject({ samples: 2_000, seconds: expect.any(Number) });
});
