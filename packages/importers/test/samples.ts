export const joined = (rows: unknown[][], separator = "\t") => rows.map((row) => `${row.join(separator)}\n`).join("");
export const jsonLines = (values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
export const asRecords = ([names = [], ...rows]: string[][]) =>
  rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
const cells = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.split("|"));

export const TRACE_ROWS = cells(`
task_id|hash|name|status|exit|submit|duration|realtime|%cpu|peak_rss|rchar|cpus|memory|time|container
1|3f/a91c02|ALIGN (liver_L1)|COMPLETED|0|2026-03-14 10:00:00.250|1h 5m|1h 3s|250.5%|2.5 GB|512 KB|4|8 GB|2h|star:2.7
2|b0/77e1d4|ALIGN (heart (left))|FAILED|137|2026-03-14 10:00:01.000|2m|500ms|-|-|-|4|8 GB|2h|star:2.7
3|c1/0000aa|REPORT|COMPLETED|0|2026-03-14 11:10:00.000|3s|0ms|0.0%|0|0|1|-|-|-`);

/** The first task of `TRACE_ROWS`, as a machine one hour east of UTC recorded it. */
export const RAW_TASK = {
  task_id: 1,
  hash: "3f/a91c02",
  name: "ALIGN (liver_L1)",
  process: "ALIGN",
  tag: "liver_L1",
  status: "COMPLETED",
  exit: 0,
  submit: Date.parse("2026-03-14T10:00:00.250+01:00"),
  start: Date.parse("2026-03-14T10:04:57.250+01:00"),
  complete: Date.parse("2026-03-14T11:05:00.250+01:00"),
  realtime: 3_603_000,
  "%cpu": 250.5,
  peak_rss: 2.5 * 2 ** 30,
  script: "\n  align --key hunter2\tin.fq\n",
  env: "TOKEN=hunter2\n",
};

export const weblog = (event: string, trace: object = RAW_TASK) => ({
  runName: "calm_noether",
  runId: "session-1",
  event,
  trace,
});

export const SACCT_ROWS = cells(`
JobID|JobIDRaw|JobName|User|State|Submit|Start|End|Elapsed|Timelimit|ReqCPUS|ReqMem|NodeList|TotalCPU|MaxRSS|NTasks
70_1|71|fold|ada|COMPLETED|2026-03-14T08:00:00|2026-03-14T09:00:00|2026-03-15T11:03:04|1-02:03:04|2-00:00:00|4|2Gc|n17|04:05.500||
70_1.batch|71.batch|batch||COMPLETED|2026-03-14T09:00:00|2026-03-14T09:00:00|2026-03-15T11:03:04|1-02:03:04||4||n17|00:01.000|1024K|1
70_1.0|71.0|fold||FAILED|2026-03-14T09:00:00|2026-03-14T09:00:00|2026-03-15T11:03:04|1-02:03:04||4||n17|04:04.500|1.50G|1
72|72|fold|ada|CANCELLED by 42|2026-03-14T08:00:00|2026-03-14T09:00:00|2026-03-14T09:00:30|00:00:30|UNLIMITED|1|500M|n[1-2]|00:00:00||
73|73|fold|ada|OUT_OF_MEMORY|2026-03-14T08:00:00|2026-03-14T09:00:00|2026-03-14T09:01:00|00:01:00|01:00:00|1|1Gn|n3|00:00:00||
74|74|fold|ada|PENDING|2026-03-14T08:00:00|Unknown|Unknown|00:00:00|Partition_Limit|1|0?|None assigned|00:00:00||`);

export const BENCHMARK_ROWS = cells(`
s|h:m:s|max_rss|io_in|io_out|mean_load|cpu_time|rule_name|wildcards|params|threads|resources|input_size_mb
12.5031|0:00:12|100.50|1.00|2.00|90.00|11.25|sort|{'sample': "it's", 'lane': 'L1'}|{'k': 31, 'fast': True, 'key': 'hunter2', 'more': {'k': 5}}|2|{'mem_mb': 1000, 'runtime': 5}|{'a, b.txt': 1.5, 'c': 0.5}
0.0412|0:00:00|NA|NA|NA|0|0|sort|{}|{}|2|{}|{}`);

export const SWF = `; Version: 2.2
; UnixStartTime: 1700000000
  1   0  10  100  4  90.5  2048  4  600  1024  1  7  2   3  1 -1 -1 -1
  2  50  -1  605  8    -1    -1 -1  600    -1  0  8  2  -1  1 -1  1 10
  3  60   5   -1  1    -1    -1  1  600    -1  5  8  2  -1  1 -1 -1 -1
`;

export const WFFORMAT_1_5 = {
  name: "mosaic",
  schemaVersion: "1.5",
  workflow: {
    specification: {
      tasks: [
        { id: "join_ID0000002", name: "join_ID0000002", parents: ["tile_ID0000001"], inputFiles: ["a", "b"] },
        { id: "tile_ID0000001", name: "tile_ID0000001", parents: [], inputFiles: ["a"] },
      ],
      files: [
        { id: "a", sizeInBytes: 100 },
        { id: "b", sizeInBytes: 20 },
      ],
    },
    execution: {
      executedAt: "03-14-26T10:00:00Z",
      makespanInSeconds: 20,
      tasks: [
        { id: "tile_ID0000001", runtimeInSeconds: 8, avgCPU: 50, memoryInBytes: 5000, machines: ["w1"] },
        { id: "join_ID0000002", runtimeInSeconds: 4.5 },
      ],
      machines: [{ nodeName: "w1", cpu: { coreCount: 8 }, memoryInBytes: 9000 }],
    },
  },
};

export function lineage(eventType: string, runId: string, second: number, more: Record<string, object> = {}) {
  return {
    eventType,
    eventTime: new Date(Date.UTC(2026, 2, 14, 10, 0, second)).toISOString(),
    ...more,
    run: { runId, ...more.run },
    job: { namespace: "etl", name: "daily.load", facets: { sql: { query: "SELECT 'hunter2'" } }, ...more.job },
  };
}

export function airflowTask(eventType: string, runId: string, second: number, task: string, upstream: string) {
  const airflow = {
    dagRun: { dag_id: "daily", run_id: "scheduled__1", conf: { password: "hunter2" } },
    task: { queue: "heavy", upstream_task_ids: upstream },
  };
  const nominalTime = { nominalStartTime: "2026-03-13T00:00:00Z", nominalEndTime: "2026-03-14T00:00:00Z" };
  return lineage(eventType, runId, second, {
    job: { name: `daily.${task}` },
    run: { facets: { airflow, nominalTime } },
  });
}

export const TABLE_ROWS = cells(`
Task|Status|Started at|Duration seconds|inputs.bytes|Notes
align|ok|2026-03-01 10:00:00|311.4|1862380804|first
align|crash|2026-03-14 15:30:00|1250.25|12000|`);

export const ARFF = `% Solver runs
@RELATION runs
@attribute 'the solver' {fast, "slow, sure"}
@ATTRIBUTE size NUMERIC
@attribute note string
@attribute time real % seconds
@data
fast, 10, 'it\\'s 5%', 1.5
"slow, sure" 20 '?' 2 {5}
fast,?,?,3
{3 4}
`;

/** Nextflow writes every value as text, with JavaScript's escapes. */
export function executionReport(): string {
  const task = { ...RAW_TASK, tag: "it's", memory: 2 ** 33, time: 7_200_000, script: "echo '{hunter2' \\" };
  const record = JSON.stringify(task, (name, value) => (name ? String(value) : value)).replace(/['/]/g, "\\$&");
  return `<!doctype html>\n<title>Nextflow Workflow Report</title>\n<script>if (window.data.trace) { draw("{") }
  window.data = { "trace":[\n${record}], "summary":[{"process":"ALIGN"}] };\n</script>\n{"not":"data"}`;
}

const SUBMIT = Date.parse("2026-03-14T08:00:00Z") / 1000;
const tres = (amounts: Record<string, number>) =>
  Object.entries(amounts).map(([type, count]) => ({ type, name: "", count }));

/** One job of four tasks with 100 MiB each, as Slurm 22.05 and as 24.05 write it. */
export function sacctJson(version: "old" | "current") {
  const isOld = version === "old";
  const optional = (number: number) => (isOld ? number : { set: true, infinite: false, number });
  const state = isOld ? "COMPLETED" : ["COMPLETED"];
  const step = (id: string | number, tasks: number, taskBytes: number) => ({
    step: { id: isOld ? id : `71.${id}` },
    state,
    time: { start: optional(SUBMIT + 5), end: optional(SUBMIT + 65), total: { seconds: 10, microseconds: 500_000 } },
    nodes: { count: 1 },
    tasks: { count: tasks },
    tres: { requested: { max: tres({ mem: taskBytes }), total: tres({ mem: tasks * taskBytes }) } },
  });
  const unset = { set: false, infinite: false, number: 0 };
  const job = {
    job_id: 71,
    cluster: "north",
    name: "fold",
    user: "ada",
    nodes: "n17",
    allocation_nodes: 1,
    script: "hunter2",
    comment: { job: "hunter2 runcast:bytes=12" },
    state: { current: state },
    time: { submission: SUBMIT, start: SUBMIT + 5, end: SUBMIT + 65, elapsed: 60, limit: optional(10) },
    required: isOld ? { CPUs: 4, memory: 256 } : { CPUs: 4, memory_per_cpu: optional(256), memory_per_node: unset },
    steps: [step("batch", 1, 2 ** 20), step(0, 4, 100 * 2 ** 20)],
    tres: { requested: tres({ cpu: 4, mem: 1024, node: 1 }), allocated: tres({ cpu: 4, energy: -2, node: 1 }) },
  };
  return isOld
    ? { meta: { plugin: {} }, errors: [], jobs: [job] }
    : { jobs: [job], meta: {}, errors: [], warnings: [] };
}

const pbsEnd = (id: string, more: string) =>
  `03/14/2026 09:01:05;E;${id};user=ada group="bio lab" queue=workq qtime=${SUBMIT} start=${SUBMIT + 5} ` +
  `Resource_List.mem=8gb Resource_List.ncpus=4 Resource_List.walltime=01:00:00 end=${SUBMIT + 65} ${more}\n`;

export const PBS_LOG = [
  "03/14/2026 09:00:00;Q;7.head;queue=workq\n",
  pbsEnd(
    "7.head",
    "jobname=fold all exec_host=n1/0*4 Exit_status=0 resources_used.cput=00:03:00 resources_used.mem=2048kb resources_used.walltime=00:01:00",
  ),
  pbsEnd(
    "8[3].head",
    "jobname=fold-3 exec_host=n1/0+n1/1+n2/0+n2/1 Exit_status=271 resources_used.mem=9kb resources_used.walltime=01:00:40",
  ),
  pbsEnd("8[].head", "jobname=fold Exit_status=0"),
  pbsEnd("9.head", "jobname=fold exec_host=n1/0 Exit_status=271 resources_used.walltime=00:01:00"),
  pbsEnd("10.head", "jobname=fold exec_host=n1/0 Exit_status=-27 resources_used.walltime=00:01:00"),
].join("");

export const AIRFLOW_ROWS = cells(`
task_id|dag_id|run_id|map_index|start_date|end_date|duration|state|try_number|queue|operator|executor_config
load|daily|r1|-1|2026-03-14 10:00:00+00|2026-03-14 10:00:09+00|9.25|up_for_retry|1|heavy|BashOperator|hunter2
load|daily|r1|-1|2026-03-14 10:01:00+00|2026-03-14 10:02:00+00|60.5|success|2|heavy|BashOperator|hunter2
part|daily|r1|3|2026-03-14 10:02:00+00|2026-03-14 10:02:04+00|4.5|success|1|heavy|@task|hunter2
join|daily|r1|-1|2026-03-14 10:03:00+00|2026-03-14 10:03:01+00|0.5|success|1|heavy|EmptyOperator|hunter2
skip|daily|r1|-1|2026-03-14 10:03:00+00|2026-03-14 10:03:01+00|0.5|skipped|1|heavy|BashOperator|hunter2
mark|daily|r1|-1|2026-03-14 10:03:00+00|2026-03-14 10:03:00+00|0|success|0|heavy|BashOperator|hunter2`);

const at = (second: number) => new Date(Date.UTC(2026, 2, 14, 10, 0, second)).toISOString();

const call = (more: object) => ({
  executionStatus: "Done",
  shardIndex: -1,
  attempt: 1,
  start: at(0),
  end: at(32),
  commandLine: "align --key hunter2",
  executionEvents: [
    { description: "RequestingExecutionToken", startTime: at(0), endTime: at(10) },
    { description: "RunningJob", startTime: at(10), endTime: at(30) },
  ],
  ...more,
});

export const CROMWELL = {
  workflowName: "study",
  id: "root",
  end: at(99),
  submittedFiles: { workflow: "hunter2" },
  calls: {
    "study.per_sample": [
      call({
        shardIndex: 2,
        subWorkflowMetadata: {
          id: "inner",
          workflowName: "per_sample",
          calls: {
            "per_sample.trim": [
              call({ executionStatus: "RetryableFailure", backendStatus: "Preempted" }),
              call({
                attempt: 2,
                inputs: { depth: 30, key: "hunter2" },
                outputs: { reads: ["/data/trimmed.fq"] },
                runtimeAttributes: { memory: "2 GB", cpu: "4", docker: "trim:1" },
              }),
            ],
          },
        },
      }),
    ],
    "study.merge": [call({ inputs: { all: ["/data/trimmed.fq"] } })],
    "study.index": [call({ callCaching: { hit: true } })],
    "study.report": [call({ subWorkflowId: "unexpanded" })],
  },
};

const pod = (templateName: string, second: number, more: object) => ({
  type: "Pod",
  phase: "Succeeded",
  templateName,
  startedAt: at(second),
  finishedAt: at(second + 7),
  ...more,
});

export const ARGO = {
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Workflow",
  metadata: { name: "etl-x7", generateName: "etl-" },
  spec: {
    templates: [
      {
        name: "load",
        activeDeadlineSeconds: 600,
        script: {
          image: "load:2",
          source: "hunter2",
          env: [{ name: "KEY", value: "hunter2" }],
          resources: { limits: { memory: "1Gi" }, requests: { cpu: "500m" } },
        },
      },
    ],
  },
  status: {
    finishedAt: at(99),
    nodes: {
      top: { type: "Steps", phase: "Succeeded", children: ["a"] },
      a: pod("extract", 0, { children: ["group"] }),
      group: { type: "StepGroup", children: ["retry"] },
      retry: { type: "Retry", children: ["b0", "b1"] },
      b0: pod("load", 10, { phase: "Failed", message: "OOMKilled (exit code 137)" }),
      b1: pod("load", 20, {
        displayName: "load(0:liver)(1)",
        inputs: {
          parameters: [
            { name: "rows", value: "120" },
            { name: "key", value: "hunter2" },
          ],
        },
      }),
      c: pod("load", 30, { memoizationStatus: { hit: true } }),
      d: pod("load", 30, { phase: "Running", finishedAt: null }),
    },
  },
};

export const DBT_RESULTS = {
  metadata: { dbt_schema_version: "run-results/v6.json", invocation_id: "call-1", env: { KEY: "hunter2" } },
  results: [
    {
      unique_id: "model.shop.orders",
      status: "success",
      execution_time: 12.5,
      timing: [{ name: "compile", started_at: at(0) }],
      relation_name: '"warehouse"."analytics"."orders"',
      compiled_code: "select 'hunter2'",
    },
    { unique_id: "test.shop.unique_id.1f", status: "fail", execution_time: 0.5, timing: [], relation_name: null },
    { unique_id: "model.shop.report", status: "skipped", execution_time: 0, timing: [] },
  ],
  args: { which: "build", full_refresh: true, vars: { key: "hunter2" } },
};

/** One run of a DAG in which `join` is an EmptyOperator, `part` is mapped, and `check` skips itself. */
export function dagRun(run: string, from = 0) {
  const dagRun = { dag_id: "daily", run_id: run };
  const instant = { nominalStartTime: "2026-03-14T00:00:00Z", nominalEndTime: "2026-03-14T00:00:00Z" };
  const dag = (type: string, second: number, facets: object, jobFacets = {}) =>
    lineage(type, `${run}-dag`, from + second, {
      job: { name: "daily", facets: jobFacets },
      run: { facets: { airflowDagRun: { dagRun }, ...facets } },
    });
  const task = (name: string, upstream: string[], seconds: number[], map_index?: number, label?: string) =>
    seconds.map((second, at) => {
      const taskInstance = { map_index, rendered_map_index: at === 0 ? null : label };
      return lineage(at === 0 ? "START" : "COMPLETE", `${run}-${name}${map_index ?? ""}`, from + second, {
        job: { name: `daily.${name}` },
        run: {
          facets: { nominalTime: instant, airflow: { dagRun, task: { upstream_task_ids: upstream }, taskInstance } },
        },
      });
    });
  const tasks = {
    part: { downstream_task_ids: ["join"] },
    join: { downstream_task_ids: ["report", "check"], emits_ol_events: false },
    report: {},
    check: {},
  };
  const airflowState = { tasksState: { report: "success", check: "skipped" }, tasksDuration: { check: 1.2 } };
  return [
    dag("START", 0, {}, { airflow: { tasks } }),
    ...task("part", [], [1, 2], 0, "users"),
    ...task("part", [], [1, 5], 1),
    ...task("check", ["join"], [6, 7]),
    ...task("report", ["join"], [6, 9]),
    ...task("lost", [], [8]),
    dag("COMPLETE", 10, { airflowState }),
  ];
}

export const childOf = (runId: string, name: string, facets = {}) => ({
  run: { facets: { parent: { run: { runId } }, ...facets } },
  job: { name },
});
