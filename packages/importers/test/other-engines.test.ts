import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import type { ImportOptions } from "../src/index.ts";
import {
  AIRFLOW_ROWS,
  ARGO,
  asRecords,
  CROMWELL,
  DBT_RESULTS,
  joined,
  jsonLines,
  PBS_LOG,
  TABLE_ROWS,
} from "./samples.ts";
import { convert, eventsOf, fileOf, idsOf, importPaths } from "./support.ts";

/** Every sample has a secret in its scripts, environments or parameters. */
async function read(content: string | object) {
  const result = await convert(typeof content === "string" ? content : JSON.stringify(content, null, 1));
  expect(JSON.stringify(result)).not.toContain("hunter2");
  return result;
}

test("PBS gives each job's end, with memory per node or not at all", async () => {
  const { events } = await read(PBS_LOG);
  expect(events).toMatchObject([
    {
      task: "fold all",
      durationSeconds: 60,
      limits: { seconds: 3600, memoryBytes: 2 ** 33 },
      machine: { host: "n1" },
      inputs: { user: "ada", queue: "workq", cpus: 4, nodes: 1 },
      usage: { cpuSeconds: 180, peakMemoryBytes: 2 ** 21 },
    },
    { task: "fold", endReason: "timeout", limits: { memoryBytes: 2 ** 32 } },
    { status: "cancelled" },
    { endReason: "memory" },
  ]);
  expect(events[1]?.usage).toBeUndefined();
});

test("Airflow's table and its API give the tries that ran, under the live feed's names", async () => {
  const { events } = await read(joined(AIRFLOW_ROWS, ","));
  expect(events).toMatchObject([
    { task: "daily.load", run: "daily/r1", status: "failed", durationSeconds: 9.25, inputs: { queue: "heavy" } },
    { task: "daily.load", status: "succeeded", durationSeconds: 60.5 },
    { task: "daily.part", subject: "3" },
  ]);
  const instances = asRecords(AIRFLOW_ROWS).map(({ run_id, ...row }) => ({ id: "x", dag_run_id: run_id, ...row }));
  const pages = [instances.slice(0, 2), instances.slice(2)].map((page) =>
    JSON.stringify({ task_instances: page, total_entries: 6 }),
  );
  expect((await read(pages.join(""))).events).toEqual(events);
});

test("Cromwell gives the calls of sub-workflows, without their wait", async () => {
  const { events, summary } = await read(CROMWELL);
  expect(events).toMatchObject([
    { task: "per_sample.trim", status: "failed", endReason: "preempted" },
    {
      id: "inner/per_sample.trim/-1/2",
      workflow: "study",
      run: "root",
      subject: "2",
      durationSeconds: 20,
      version: "trim:1",
      limits: { memoryBytes: 2 ** 31 },
      inputs: { cpus: 4, "params.depth": 30 },
    },
    { task: "study.merge", parents: ["inner/per_sample.trim/-1/2"] },
  ]);
  expect(summary).toMatch(/call cache.*\n.*expandSubWorkflows=true/);
});

describe("Argo", () => {
  test("gives the pods that ran, with the pods before them as parents", async () => {
    const { events } = await read(ARGO);
    expect(events).toMatchObject([
      { workflow: "etl", task: "extract", run: "etl-x7", durationSeconds: 7 },
      { task: "load", endReason: "memory" },
      {
        subject: "liver",
        parents: [events[0]?.id],
        version: "load:2",
        limits: { seconds: 600, memoryBytes: 2 ** 30 },
        inputs: { cpus: 0.5, "params.rows": 120 },
      },
    ]);
  });

  const compressedNodes = gzipSync(JSON.stringify(ARGO.status.nodes)).toString("base64");

  test.each([
    ["kubectl's list", { apiVersion: "v1", items: [ARGO], kind: "List" }],
    ["an array", [ARGO]],
    ["packed nodes", { ...ARGO, status: { ...ARGO.status, nodes: null, compressedNodes } }],
  ])("gives the same from %s", async (_, document) => {
    expect((await read(document)).events).toEqual((await read(ARGO)).events);
  });
});

test("dbt's results give each node that ran, under the name that dbt-ol gives it", async () => {
  expect((await read(DBT_RESULTS)).events).toMatchObject([
    { task: "warehouse.analytics.shop.orders", run: "call-1", durationSeconds: 12.5, inputs: { mode: "full-refresh" } },
    { task: "test.shop.unique_id.1f", status: "failed" },
  ]);
  await expect(read({ ...DBT_RESULTS, args: { which: "compile" } })).rejects.toThrow("runs no model");
});

describe("JSON records", () => {
  const records = asRecords(TABLE_ROWS);

  test.each([
    ["an array", JSON.stringify(records)],
    ["a list of any name", JSON.stringify({ page: 1, results: records })],
    ["lines", jsonLines(records)],
    ["an envelope", JSON.stringify({ count: 2, data: records, next: { page: 2 } }, null, 1)],
  ])("in %s give what the same table gives", async (_, text) => {
    expect(await eventsOf(text)).toEqual(await eventsOf(joined(TABLE_ROWS)));
  });

  test("have nested members as columns, in whichever record they first appear", async () => {
    const text = jsonLines([
      { id: 1, task: "a", time: { ms: 500 } },
      { id: 2, task: "a", time: { ms: 1 }, inputs: { n: 2 } },
    ]);
    expect(await eventsOf(text, { columns: [["duration", "time.ms:ms"]] })).toMatchObject([
      { id: "1", durationSeconds: 0.5 },
      { inputs: { n: 2 } },
    ]);
  });

  test("are no events if their ids are numbers", async () => {
    expect(
      await eventsOf(jsonLines([1, 2].map((durationSeconds) => ({ id: 7, task: "t", durationSeconds })))),
    ).toHaveLength(2);
  });

  test("are not mistaken for an event's unknown list", async () => {
    const event = { items: [{ id: "inner" }], id: "a", task: "t", durationSeconds: 1 };
    expect(idsOf(await eventsOf(jsonLines([event])))).toEqual(["a"]);
  });
});

describe("rows that share an id", () => {
  const options: ImportOptions = { columns: [["id", "job"]] };
  const table = "job,part,task,durationSeconds\n7,1,mesh,120\n7,2,mesh,95\n7,3,mesh,95\n7,3,mesh,95\n";

  test("each count if they differ, and the first keeps the id", async () => {
    const events = await eventsOf(table, options);
    expect(events.map(({ durationSeconds }) => durationSeconds)).toEqual([120, 95, 95]);
    expect([events[0]?.id, new Set(idsOf(events)).size]).toEqual(["7", 3]);
  });

  test("count once across files, even if a later export has another column", async () => {
    const later = `${table}7,4,mesh,30\n`.replaceAll("\n", ",note\n");
    expect((await importPaths([table, later].map(fileOf), options)).events).toHaveLength(4);
  });

  test("are reported if they are events, whose ids are their producer's word", async () => {
    const { events, summary } = await convert(
      jsonLines([1, 2].map((durationSeconds) => ({ id: "7", task: "t", durationSeconds }))),
    );
    expect([events.length, summary]).toEqual([1, expect.stringContaining("events that differ share an id")]);
  });
});

test.each([
  [/LSF.*bjobs/, '"JOB_FINISH" "10.1" 1773475265 7 1001 33554450 1 1773475200 0 0 1773475205 "hunter2" "normal"\n'],
  [/LSF.*bjobs/, "\nJob <7>, Job Name <hunter2>, User <ada>, Project <default>, Status <DONE>\n"],
  [/LSF.*bjobs/, "JOBID   USER    STAT  QUEUE\n7       hunter2 DONE  normal\n"],
  [/Grid Engine.*awk/, "# Version: 8.1.9\nall.q:n1:bio:ada:hunter2:7:sge:0:1773475200:1773475205:1773475265:0:0:60\n"],
  [/Grid Engine.*awk/, "==========\nqname        all.q\njobname      hunter2\n"],
  [/--noheader.*sacct --parsable2/, "7|hunter2|COMPLETED|00:01:00\n7.batch|batch|COMPLETED|00:01:00\n"],
  [/--noheader.*sacct --parsable2/, "7            hunter2   00:01:00\n7.batch        batch   00:01:00\n"],
  [/YAML.*-o json/, "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\n"],
  [/no header line/, "hunter2,align,120\nhunter2,align,95\n"],
])("a refusal says %s, and shows no data", async (message, text) => {
  for (const options of [{}, { columns: [["task", "name"]] }] as ImportOptions[]) {
    const { message: said } = await convert(text, options).catch((refusal: Error) => refusal);
    expect(said).toMatch(options.columns ? "no column name" : message);
    expect(said).not.toContain("hunter2");
  }
});
