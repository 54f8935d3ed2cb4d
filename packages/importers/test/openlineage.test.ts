import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseNamingRules } from "../src/index.ts";
import { airflowTask, childOf, dagRun, jsonLines, lineage } from "./samples.ts";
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

const outcomesOf = async (messages: object[]) =>
  (await eventsOf(jsonLines(messages))).map(
    ({ task, status, durationSeconds }) => `${task} ${status} ${durationSeconds}`,
  );

/** Messages of the run id `a`, written as `START@0 FAIL@20`, with `:name` for a job other than `j`. */
const said = (words: string) =>
  words.split(" ").map((word) => {
    const [type = "", second, name = "j"] = word.split(/[@:]/);
    return lineage(type, "a", Number(second), { job: { name } });
  });

test.each([
  ["START@0 START@1 COMPLETE@10 START@11 COMPLETE@299 COMPLETE@300", ["j succeeded 300"]],
  ["START@0 COMPLETE@10 FAIL@12", ["j failed 12"]],
  ["START@0 START@600 START@1200 COMPLETE@1201", ["j succeeded 1201"]],
  ["START@0 FAIL@20 START@20 COMPLETE@50", ["j failed 20", "j succeeded 30"]],
  ["START@0 COMPLETE@20 START@1800 COMPLETE@1830", ["j succeeded 20", "j succeeded 30"]],
  ["START@0 ABORT@20 START@25", ["j cancelled 20", "j running undefined"]],
  ["FAIL@5 START@30 COMPLETE@40", ["j succeeded 10"]],
  ["START@0 COMPLETE@0", ["j succeeded 0"]],
  ["START@0 START@1:k COMPLETE@5 FAIL@9:k", ["j succeeded 5", "k failed 8"]],
])("one run id with %s gives %j, in any order and with repeats", async (words, expected) => {
  const messages = said(words);
  const ids = (await eventsOf(jsonLines(messages))).map(({ id }) => id);
  expect([ids[0], new Set(ids).size]).toEqual(["a", expected.length]);
  const twice = [...messages, ...messages];
  const property = fc.asyncProperty(fc.shuffledSubarray(twice, { minLength: twice.length }), async (shuffled) => {
    expect(await outcomesOf(shuffled)).toEqual(expected);
    expect((await eventsOf(jsonLines(shuffled))).map(({ id }) => id)).toEqual(ids);
  });
  await fc.assert(property, { seed: 4, numRuns: 8 });
});

test("reads the pages of an API that lists events", async () => {
  const pages = [end, start].map((message) => JSON.stringify({ events: [message], totalCount: 2 }));
  expect(await eventsOf(pages.join("\n"))).toEqual(await eventsOf(jsonLines([start, end])));
});

describe("an application", () => {
  const action = (id: string, from: number, ending?: string) =>
    ["START", ...(ending ? [ending] : [])].map((type, at) => lineage(type, id, from + at, childOf("a", "write")));
  const around = (...actions: object[][]) => [...said("START@0:app"), ...actions.flat(), ...said("COMPLETE@9:app")];

  test("has failed if its last action has", async () => {
    expect(await outcomesOf(around(action("b", 1, "COMPLETE"), action("c", 8, "FAIL")))).toContain("app failed 9");
    expect(await outcomesOf(around(action("b", 1, "FAIL"), action("c", 3, "COMPLETE")))).toContain("app succeeded 9");
  });

  test("leaves nothing running", async () => {
    expect(await eventsOf(jsonLines(around(action("b", 1))))).toMatchObject([{ task: "app", wholeRun: true }]);
  });

  test("ends when its launcher says so, if it has one", async () => {
    const tagged = {
      run: { facets: { tags: { tags: [{ key: "runcast_end", value: "launcher" }] } } },
      job: { name: "app", facets: { jobType: { integration: "SPARK", jobType: "APPLICATION" } } },
    };
    const own = [lineage("START", "a", 0, tagged), lineage("COMPLETE", "a", 9, tagged)];
    expect(await outcomesOf([...own, ...said("FAIL@8:application")])).toEqual(["app failed 8"]);
  });

  test("does not end a run that the user names", async () => {
    const [event] = await eventsOf(jsonLines(around()), { naming: parseNamingRules({ run: "night" }) });
    expect([event?.run, event?.wholeRun]).toEqual(["night", undefined]);
  });
});

describe("a DAG run", () => {
  test("gives mapped tasks a subject each, carries parents through, and has no sample of a skipped task", async () => {
    const events = await eventsOf(jsonLines(dagRun("r")));
    expect(events).toMatchObject([
      { id: "r-part0", subject: "users" },
      { id: "r-part1", subject: "1" },
      { id: "r-report", parents: ["r-part0", "r-part1"] },
      { task: "daily", run: "daily/r", wholeRun: true },
    ]);
    expect(events.map(({ inputs }) => inputs).filter(Boolean)).toEqual([]);
  });

  test("starts with its graph, under the user's names", async () => {
    const naming = parseNamingRules({ ignore: [".*check"], rename: [{ match: "daily.(.*)", to: "$1" }] });
    expect((await eventsOf(jsonLines(dagRun("r").slice(0, 1)), { naming }))[0]?.graph).toEqual([
      { task: "part", after: [] },
      { task: "report", after: ["part"] },
    ]);
  });
});

test.each([
  ["db.main.shop.NAME", false, "normal"],
  ["db.main.shop.NAME.build.run", true, "full-refresh"],
  ["model.shop.NAME", false, "normal"],
])("dbt's %s is the same task type, with its mode and its parents", async (pattern, full_refresh, mode) => {
  const [jobType, dbt_run] = [{ integration: "DBT" }, { full_refresh }];
  const invocation = (type: string, second: number) =>
    lineage(type, "all", second, { run: { facets: { dbt_run } }, job: { name: "dbt-run-shop", facets: { jobType } } });
  const model = (name: string, from: number, reads: string[]) =>
    ["START", "COMPLETE"].map((type, at) =>
      lineage(type, name, from + at, {
        ...childOf("all", name, { dbt_run }),
        job: { name: pattern.replace("NAME", name), facets: { jobType, dbt_node: { database: "db", schema: "main" } } },
        inputs: reads.map((table) => ({ name: table })),
        outputs: [{ name }],
      }),
    );
  const messages = [
    invocation("START", 0),
    ...model("raw", 1, []),
    ...model("orders", 3, ["raw"]),
    invocation("COMPLETE", 5),
  ];
  expect(await eventsOf(jsonLines(messages))).toMatchObject([
    { task: "db.main.shop.raw", run: "all", inputs: { mode } },
    { task: "db.main.shop.orders", parents: ["raw"] },
    { task: "dbt-run-shop", inputs: { mode, nodes: 2 }, wholeRun: true },
  ]);
});

test("a failure's message gives its reason and is not kept, and a time may name its zone", async () => {
  const errorMessage = { message: "java.lang.OutOfMemoryError in hunter2" };
  const end = {
    ...lineage("FAIL", "a", 0, { run: { facets: { errorMessage } } }),
    eventTime: "2026-03-14T11:00:30+01:00[Europe/Oslo]",
  };
  const result = await convert(jsonLines([lineage("START", "a", 0), end]));
  expect(result.events).toMatchObject([{ endReason: "memory", durationSeconds: 30 }]);
  expect(JSON.stringify(result)).not.toContain("hunter2");
});
