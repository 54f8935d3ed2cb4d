import { eventSchema, taskKey, USAGE_FIELDS } from "@runcast/contract";
import { expect, test } from "vitest";
import { decodeModel, encodeModel, Knowledge, modelSettingsSchema, Predictor, Shared } from "../src/index.ts";
import { noise, pipeline, sized, stream, timeAt } from "./histories.ts";

const KEY = taskKey({ workflow: "default", task: "align" });
const settings = modelSettingsSchema.parse({});
const noModels = () => undefined;

test.each([{}, { twoStage: { stage1: "forest", stage2: "m5p" } }])(
  "a model survives encoding, with settings %j",
  (given) => {
    const runs = stream(80, 1, (random) => ({
      ...sized(random),
      usage: { peakMemoryBytes: 1e9 * noise(random, 0.1) },
    }));
    const model = Predictor.fromHistory(runs, given).model(KEY)!;
    const decoded = decodeModel(encodeModel(model));
    expect(decoded.summary).toEqual(model.summary);
    for (const run of runs.slice(0, 10)) {
      const [before, after] = [model, decoded].map((each) => each.answer(run, {}));
      expect([after!.seconds.centre, after!.seconds.above]).toEqual([before!.seconds.centre, before!.seconds.above]);
      expect(after!.usageMedians()).toEqual(before!.usageMedians());
    }
  },
);

test("a damaged model is refused", () => {
  const bytes = encodeModel(Predictor.fromHistory(stream(9, 1, (random) => sized(random))).model(KEY)!);
  expect(() => decodeModel(bytes.subarray(0, -1))).toThrow("damaged");
  expect(() => decodeModel(new Uint8Array(3))).toThrow("not a model");
});

test("a model of 5,000 noisy runs with every runtime parameter stays under 4 MB", () => {
  const usages = stream(10_000, 2, (random) => ({
    ...sized(random),
    usage: Object.fromEntries(USAGE_FIELDS.map((field) => [field, 1e6 * noise(random, 1)])),
  }));
  const runs = pipeline(5_000, 1).map((run, index) => ({
    ...run,
    inputs: usages[index]!.inputs,
    usage: { ...usages[index]!.usage, ...run.usage },
  }));
  expect(encodeModel(Predictor.fromHistory(runs).model(KEY)!).length).toBeLessThan(4e6);
});

test("a replica restored from a checkpoint, and fed the journal as JSON, knows the same", () => {
  const running = eventSchema.parse({ id: "open", task: "align", status: "running", startedAt: timeAt(0) });
  const leader = new Knowledge(settings);
  let replica = new Knowledge(settings);
  for (const [index, event] of [running, ...pipeline(20, 1)].entries()) {
    if (index === 15) replica = Knowledge.restore(settings, [...leader.snapshot()]);
    const entry = leader.digest({ kind: "event", event, receivedAtMs: Date.parse(timeAt(99)) }, noModels, new Shared());
    leader.apply(entry);
    replica.apply(JSON.parse(JSON.stringify(entry)));
  }
  const contents = (knowledge: Knowledge) => Array.from(knowledge.snapshot(), (chunk) => JSON.parse(chunk));
  expect(contents(replica)).toEqual(contents(leader));
  expect(replica.running(Date.parse(timeAt(1)))).toHaveLength(1);
  expect(replica.running(Date.parse(timeAt(24 * 30)))).toMatchObject([{ id: "open", isLost: true }]);
});

test("a checkpoint from a newer release is refused", () => {
  expect(() => Knowledge.restore(settings, ['{"header":{"version":4}}'])).toThrow("format 4");
});
