export const joined = (rows: unknown[][], separator = "\t") => rows.map((row) => `${row.join(separator)}\n`).join("");
export const jsonLines = (values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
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
JobID|JobIDRaw|JobName|User|State|Submit|Start|End|Elapsed|Timelimit|ReqCPUS|ReqMem|NodeList|TotalCPU|MaxRSS
70_1|71|fold|ada|COMPLETED|2026-03-14T08:00:00|2026-03-14T09:00:00|2026-03-15T11:03:04|1-02:03:04|2-00:00:00|4|2Gc|n17|04:05.500|
70_1.batch|71.batch|batch||COMPLETED|2026-03-14T09:00:00|2026-03-14T09:00:00|2026-03-15T11:03:04|1-02:03:04||4||n17|00:01.000|1024K
70_1.0|71.0|fold||FAILED|2026-03-14T09:00:00|2026-03-14T09:00:00|2026-03-15T11:03:04|1-02:03:04||4||n17|04:04.500|1.50G
72|72|fold|ada|CANCELLED by 42|2026-03-14T08:00:00|2026-03-14T09:00:00|2026-03-14T09:00:30|00:00:30|UNLIMITED|1|500M|n[1-2]|00:00:00|
73|73|fold|ada|OUT_OF_MEMORY|2026-03-14T08:00:00|2026-03-14T09:00:00|2026-03-14T09:01:00|00:01:00|01:00:00|1|1Gn|n3|00:00:00|
74|74|fold|ada|PENDING|2026-03-14T08:00:00|Unknown|Unknown|00:00:00|Partition_Limit|1|0?|None assigned|00:00:00|`);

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
