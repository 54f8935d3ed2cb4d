import { expect, test } from "vitest";
import { parseWfFormat } from "../src/index.ts";
import { WFFORMAT_1_5 } from "./samples.ts";
import { convert, eventsOf } from "./support.ts";

const input = (size: number) => ({ link: "input", size });
const VERSION_1_3 = {
  name: "mosaic",
  schemaVersion: "1.3",
  workflow: {
    executedAt: "03-14-26T10:00:00Z",
    makespan: 20,
    machines: [{ nodeName: "w1", cpu: { count: 8 }, memory: 9 }],
    tasks: [
      { id: "ID2", name: "join_ID0000002", category: "join", runtime: 4.5, files: [input(100), input(20)] },
      {
        id: "ID1",
        name: "tile_ID0000001",
        category: "tile",
        children: ["ID2"],
        runtime: 8,
        avgCPU: 50,
        memory: 5,
        machine: "w1",
        files: [input(100), { link: "output", size: 20 }],
      },
    ],
  },
};

test("gives the tasks parents first, with the size of their inputs", async () => {
  const [tile, join] = await eventsOf(JSON.stringify(WFFORMAT_1_5, null, 2));
  expect(tile).toMatchObject({
    task: "tile",
    durationSeconds: 8,
    machine: { host: "w1", vcpus: 8, memoryBytes: 9000 },
    usage: { cpuSeconds: 4, peakMemoryBytes: 5000 },
  });
  expect(join).toMatchObject({ task: "join", run: tile?.run, parents: [tile?.id], inputs: { bytes: 120, files: 2 } });
});

test("gives the same events for one execution in versions 1.3 and 1.5", async () => {
  expect(await eventsOf(JSON.stringify(VERSION_1_3))).toEqual(await eventsOf(JSON.stringify(WFFORMAT_1_5)));
});

test("reads a document however it is broken into lines", async () => {
  const text = JSON.stringify(WFFORMAT_1_5);
  expect(await eventsOf(text.replaceAll(',"', ',\n"'))).toEqual(await eventsOf(text));
});

test("reads a workflow that has not run as a plan, but not as a history", async () => {
  const plan = { workflow: { specification: WFFORMAT_1_5.workflow.specification } };
  expect(parseWfFormat(plan).tasks[0]).toEqual({
    id: "join_ID0000002",
    task: "join",
    parents: ["tile_ID0000001"],
    inputs: { bytes: 120, files: 2 },
  });
  await expect(convert(JSON.stringify(plan))).rejects.toThrow("no runtimeInSeconds");
});

test("names what an older document lacks", async () => {
  await expect(convert('{"schemaVersion":"1.0","workflow":{"jobs":[]}}')).rejects.toThrow("needs workflow.tasks");
});
