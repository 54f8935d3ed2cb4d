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

describe("Airflow's rows", () => {
  const times = "2026-03-14 10:00:00+00,2026-03-14 10:00:09+00";
  const failures = `id,task_id,dag_id,run_id,start_date,end_date\n1,load,daily,r1,${times}\n`;

  test("are failures in task_fail, and count once with their task instance", async () => {
    expect(await eventsOf(failures)).toMatchObject([{ status: "failed", durationSeconds: 9 }]);
    expect((await importPaths([joined(AIRFLOW_ROWS, ","), failures].map(fileOf))).events).toHaveLength(3);
  });

  test("are refused in any other export without a state", async () => {
    await expect(convert(failures.replace("id,", "pool,"))).rejects.toThrow("no state");
  });

  test("give a queued retry none of the last try's times", async () => {
    const text = `task_id,dag_id,run_id,state,queued_dttm,start_date,end_date\nload,daily,r1,queued,2026-03-14 10:05:00+00,${times}`;
    const [event] = await eventsOf(text);
    expect([event?.status, event?.submittedAt, event?.startedAt]).toEqual([
      "queued",
      "2026-03-14T10:05:00.000Z",
      undefined,
    ]);
  });
});

describe("a call of Cromwell", () => {
  const at = (minute: number) => new Date(Date.UTC(2026, 2, 14, 10, minute)).toISOString();
  const phases = (...steps: [description: string, minute: number][]) =>
    steps.map(([description, minute], index) => ({
      description,
      startTime: at(minute),
      endTime: at(steps[index + 1]?.[1] ?? 50),
    }));
  const state = (from: string, to: string) => `Job state is set from ${from} to ${to} for job 1.`;
  const waited: [string, number][] = [
    ["RunningJob", 1],
    [state("QUEUED", "SCHEDULED"), 2],
  ];
  const callWith = (call: object) =>
    eventsOf(
      JSON.stringify({ id: "w", calls: { "w.a": [{ executionStatus: "Done", start: at(0), end: at(50), ...call }] } }),
    );

  test.each<[object, object]>([
    [
      { executionEvents: phases(...waited, [state("SCHEDULED", "RUNNING"), 20], [state("RUNNING", "SUCCEEDED"), 27]) },
      { submittedAt: at(0), durationSeconds: 420 },
    ],
    [{ executionStatus: "Running", backendStatus: "Queued" }, { status: "queued" }],
    [{ executionStatus: "Failed", failures: [{ message: "VMPreemption(50001)" }] }, { endReason: "preempted" }],
    [{ executionStatus: "Failed", failures: [{ message: "a non-preemptible VM died" }] }, { endReason: "error" }],
    [{ runtimeAttributes: { time_minutes: "5", memory_mb: "64" } }, { limits: { seconds: 300, memoryBytes: 2 ** 26 } }],
  ])("with %j gives %j", async (call, event) => expect(await callWith(call)).toMatchObject([event]));

  test.each<[object, string]>([
    [{ executionStatus: "Aborted", executionEvents: phases(...waited) }, "not started"],
    [{ executionStatus: "Failed", executionEvents: phases(["PreparingJob", 1]) }, "not started"],
    [{ start: undefined, end: undefined }, "includeKey"],
  ])("with %j is skipped: %s", (call, reason) => expect(callWith(call)).rejects.toThrow(reason));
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

  const podWith = (node: object, template: object = {}) => {
    const { spec, status } = ARGO;
    const nodes = { a: { ...status.nodes.b1, ...node } };
    return eventsOf(
      JSON.stringify({ ...ARGO, spec: { templates: [{ ...spec.templates[0], ...template }] }, status: { nodes } }),
    );
  };

  test.each([
    ['{"containers": [{"name": "main", "resources": {"limits": {"memory": "4Gi"}}}]}', 2 ** 32],
    [
      "containers:\n- name: main\n  resources:\n    limits:\n      memory: '{{inputs.parameters.rows}}Mi'",
      120 * 2 ** 20,
    ],
    ["containers:\n- name: main\n  resources:\n    limits:\n      memory: '{{=retries + 1}}Gi'", undefined],
    ["containers:\n- name: wait\n  resources:\n    limits:\n      memory: 1Mi", 2 ** 30],
    ["{{workflow.parameters.patch}}: [", undefined],
  ])("takes the memory of the patch %j", async (podSpecPatch, bytes) => {
    expect((await podWith({}, { podSpecPatch }))[0]?.limits?.memoryBytes).toBe(bytes);
  });

  test.each([
    ["The node was low on resource: memory.", { endReason: "preempted" }],
    ["Error (exit code 137)", { endReason: "memory" }],
    ["Step exceeded its deadline", { status: "cancelled" }],
  ])("reads %j, long before the pod's own limit", async (message, ending) => {
    expect(await podWith({ phase: "Failed", hostNodeName: "n1", message })).toMatchObject([ending]);
  });

  test("queues a pod that waits, and leaves out one that only ever waited", async () => {
    expect(await podWith({ phase: "Pending" })).toMatchObject([{ status: "queued" }]);
    for (const node of [
      { message: "Step exceeded its deadline" },
      { message: "ImagePullBackOff", hostNodeName: "n1" },
    ]) {
      await expect(podWith({ phase: "Failed", ...node })).rejects.toThrow("not started");
    }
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
  for (const which of ["compile", "clone"]) {
    await expect(read({ ...DBT_RESULTS, args: { which } })).rejects.toThrow("runs no model");
  }
  expect((await read({ ...DBT_RESULTS, args: { sample: "3 days" } })).events[0]?.inputs).toEqual({ mode: "sample" });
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
  [
    /HTCondor.*condor_history/,
    " ID   OWNER    SUBMITTED   RUN_TIME ST CMD\n 7.0  hunter2  3/14 10:00  0+00:01:00 C fold\n",
  ],
  [/PBS.*qstat -x -f/, "Job id   Name   User   Time Use S Queue\n7.head   hunter2   ada   00:01:00 F workq\n"],
  [/Slurm.*sacct/, "  JOBID PARTITION     NAME     USER ST\n      7      main  hunter2      ada  R\n"],
  [/Spark's event log/, '{"Event":"SparkListenerLogStart","Spark Version":"hunter2"}\n'],
  [/YAML.*-o json/, "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\n"],
  [/no header line/, "hunter2,align,120\nhunter2,align,95\n"],
])("a refusal says %s, and shows no data", async (message, text) => {
  for (const options of [{}, { columns: [["task", "tool"]] }] as ImportOptions[]) {
    const { message: said } = await convert(text, options).catch((refusal: Error) => refusal);
    expect(said).toMatch(options.columns ? "no column tool" : message);
    expect(said).not.toContain("hunter2");
  }
});
