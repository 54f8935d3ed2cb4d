import { expect, test } from "vitest";
import { airflowTask, jsonLines, lineage } from "./samples.ts";
import { convert, eventsOf, folderOf, importPaths } from "./support.ts";

const [start, end] = [lineage("START", "a", 0), lineage("COMPLETE", "a", 30)];
const read = (name: string, size: number) => ({ namespace: "s3", name, inputFacets: { inputStatistics: { size } } });

test.each([
  ["in order", [start, lineage("RUNNING", "a", 5), end]],
  ["reversed", [end, start]],
  ["repeated", [lineage("START", "a", 10), start, end, end, start]],
])("pairs a run's halves %s", async (_, messages) => {
  expect(await eventsOf(jsonLines(messages))).toMatchObject([
    { id: "a", workflow: "etl", task: "daily.load", status: "succeeded", durationSeconds: 30 },
  ]);
});

test("pairs halves that lie in two files, or in an array", async () => {
  const { events, summary } = await importPaths([
    folderOf({ "1.json": JSON.stringify(start), "2.json": JSON.stringify(end) }),
  ]);
  expect(events).toEqual(await eventsOf(JSON.stringify([start, end], null, 2)));
  expect(summary).not.toContain("left out");
});

test("reports a start alone as running, and an end alone as skipped", async () => {
  const messages = [start, lineage("FAIL", "b", 1), { eventTime: start.eventTime, dataset: { name: "t" } }];
  const { events, summary } = await convert(jsonLines(messages));
  expect(events).toMatchObject([{ id: "a", status: "running" }]);
  expect(summary).toMatch(/no START .*line 2/);
});

test("maps Airflow's DAG run, upstream tasks, queue and data interval, and keeps nothing else", async () => {
  const result = await convert(
    jsonLines([
      airflowTask("START", "a", 0, "extract", "[]"),
      airflowTask("COMPLETE", "a", 5, "extract", "[]"),
      airflowTask("START", "b", 6, "load", "['extract']"),
      airflowTask("FAIL", "b", 9, "load", "['extract']"),
    ]),
  );
  expect(result.events[1]).toMatchObject({
    run: "daily/scheduled__1",
    parents: ["a"],
    inputs: { queue: "heavy", intervalSeconds: 86_400 },
    status: "failed",
    endReason: "error",
  });
  expect(JSON.stringify(result)).not.toContain("hunter2");
});

test("takes inputs from the start alone", async () => {
  const own = (inputs: object) => ({ facets: { runcast: { inputs, subject: "orders" } } });
  const [event] = await eventsOf(
    jsonLines([
      lineage("START", "a", 0, { inputs: [read("x", 1), read("x", 10), read("y", 5)], run: own({ mode: "full" }) }),
      lineage("COMPLETE", "a", 1, { inputs: [read("x", 999)], run: own({ rowsWritten: 7 }) }),
    ]),
  );
  expect([event?.subject, event?.inputs, event?.usage]).toEqual([
    "orders",
    { bytes: 15, mode: "full" },
    { readBytes: 999 },
  ]);
});

test("takes the number of a run out of Spark's job names", async () => {
  const job = { name: "app.insert.out_1773482400000", facets: { jobType: { integration: "SPARK" } } };
  expect(await eventsOf(jsonLines([lineage("START", "a", 0, { job }), end]))).toMatchObject([
    { task: "app.insert.out" },
  ]);
});
