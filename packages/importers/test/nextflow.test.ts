import { describe, expect, test } from "vitest";
import { executionReport, joined, jsonLines, RAW_TASK, TRACE_ROWS, weblog } from "./samples.ts";
import { convert, eventsOf, fileOf, idsOf, importPaths } from "./support.ts";

const TRACE = joined(TRACE_ROWS);

describe("the trace", () => {
  test("gives execution time without queueing, and keeps measurements out of the inputs", async () => {
    const [aligned, killed, instant] = await eventsOf(TRACE);
    expect(aligned).toEqual({
      id: "3f/a91c02@250",
      workflow: "default",
      task: "ALIGN",
      run: "trace-41d22d9d6a",
      subject: "liver_L1",
      version: "star:2.7",
      limits: { seconds: 7200, memoryBytes: 8 * 2 ** 30 },
      inputs: { cpus: 4 },
      status: "succeeded",
      submittedAt: "2026-03-14T10:00:00.250Z",
      startedAt: "2026-03-14T10:04:57.250Z",
      finishedAt: "2026-03-14T11:05:00.250Z",
      durationSeconds: 3603,
      usage: { cpuSeconds: 9025.515, peakMemoryBytes: 2.5 * 2 ** 30, readBytes: 512 * 1024 },
    });
    expect(killed).toMatchObject({
      subject: "heart (left)",
      status: "failed",
      endReason: "memory",
      durationSeconds: 0.5,
    });
    expect(instant).toMatchObject({ task: "REPORT", status: "succeeded", durationSeconds: 0 });
  });

  test.each([",", ";", "|", "::", ", "])(
    "reads the same with %j between columns in another order",
    async (separator) => {
      expect(
        await eventsOf(
          joined(
            TRACE_ROWS.map((row) => row.toReversed()),
            separator,
          ),
        ),
      ).toEqual(await eventsOf(TRACE));
    },
  );

  test("keeps a tag whole that holds the separator", async () => {
    const [event] = await eventsOf("hash,name,tag,realtime,status\naa/000001,JOIN (a,b),a,b,2s,COMPLETED\n");
    expect(event).toMatchObject({ task: "JOIN", subject: "a,b", durationSeconds: 2 });
  });

  test("moves times to --timezone, and no id", async () => {
    const [inUtc, inKathmandu] = [await convert(TRACE), await convert(TRACE, { timezone: "Asia/Kathmandu" })];
    expect(inKathmandu.events[0]?.submittedAt).toBe("2026-03-14T04:15:00.250Z");
    expect(idsOf(inKathmandu.events)).toEqual(idsOf(inUtc.events));
    expect(inUtc.summary).toContain("read as UTC");
    expect(inKathmandu.summary).not.toContain("UTC");
  });

  test("counts a task once across a resumed run", async () => {
    const resumed = TRACE.replace("1\t3f", "9\t3f")
      .replace("COMPLETED", "CACHED")
      .replace(/FAILED.*/, `CACHED${"\t-".repeat(11)}`);
    const { events, summary } = await importPaths([fileOf(TRACE), fileOf(resumed)]);
    expect(events).toHaveLength(3);
    expect(summary).toMatch(/2 repeats, 1 skipped\n.*cached, with no time recorded .*line 3/);
  });

  test.each([
    ["in the middle", ["hash", "name", "script", "workdir", "env", "status", "realtime"]],
    ["at the end", ["hash", "name", "status", "realtime", "env", "script"]],
    ["at the start", ["script", "hash", "name", "status", "realtime"]],
  ])("drops scripts of several lines %s of a row", async (_, names) => {
    const tasks: Record<string, unknown>[] = [RAW_TASK, { ...RAW_TASK, hash: "00/000002", realtime: 20 }];
    const result = await convert(joined([names, ...tasks.map((task) => names.map((name) => task[name]))]));
    expect(result.events.map((event) => event.durationSeconds)).toEqual([3603, 0.02]);
    expect(result.summary).toContain("0 skipped");
    expect(JSON.stringify(result)).not.toContain("hunter2");
  });

  test("reads the fields between script and env, unless one of those holds the separator", async () => {
    const header = "hash\tenv\tname\tscript\trealtime\n";
    const row = "aa/000001\tA=1\nB=2\n\tALIGN\t\n  align\n\t2s\n";
    expect(await eventsOf(header + row)).toMatchObject([{ task: "ALIGN", durationSeconds: 2 }]);
    await expect(convert(header + row.replace("A=1", "A=\t1"))).rejects.toThrow("leave those two out");
  });

  test("is one workflow run, under a name that lasts as the file grows and changes when the run is resumed", async () => {
    const runsOf = async (trace: string) => [...new Set((await eventsOf(trace)).map(({ run }) => run))];
    const [whole, begun] = [await runsOf(TRACE), await runsOf(joined(TRACE_ROWS.slice(0, 2)))];
    const resumed = await runsOf(TRACE.replace("COMPLETED", "CACHED"));
    expect([whole.length, resumed.length, begun]).toEqual([1, 1, whole]);
    expect(resumed).not.toEqual(whole);
  });

  test.each([
    "2026-03-14_10-00-05",
    "2026-03-14-10-00-05",
    "2026_03_14_10_00_05",
    "20260314_100005",
    "20260314-100005",
    "20260314T100005Z",
    "20260314100005",
    "2026.03.14 10.00.05",
    "2026-03-14_10:00:05.000",
    "2026-03-14_10h00m05s",
    "14-03-2026_10-00-05",
    "14-Mar-2026_10-00-05",
    "Sat Mar 14 10:00:05 UTC 2026",
  ])("reads a date that is spelled %s", async (date) => {
    expect(await eventsOf(TRACE.replace("2026-03-14 10:00:00.250", date))).toMatchObject([
      { submittedAt: "2026-03-14T10:00:05.000Z" },
      {},
      {},
    ]);
  });

  test.each([
    ["50001", "2h", "preempted"],
    ["50005", "1m", "timeout"],
    ["137", "2h 5s", "timeout"],
    ["137", "1m", "memory"],
    ["1", "1m", "error"],
  ])("takes exit %s after %s of two hours for %s", async (exit, realtime, endReason) => {
    expect(await eventsOf(`name\texit\trealtime\ttime\nA\t${exit}\t${realtime}\t2h\n`)).toMatchObject([{ endReason }]);
  });

  test("says which field is missing", async () => {
    await expect(convert("task_id\thash\tname\texit\tduration\n1\taa/000001\tA\t0\t5s\n")).rejects.toThrow(
      "needs the field realtime",
    );
    await expect(convert(joined(TRACE_ROWS.slice(0, 1)))).rejects.toThrow("holds no runs");
  });
});

describe("the execution report", () => {
  test("gives the trace's tasks with their requests, and no script or environment", async () => {
    const result = await convert(executionReport());
    expect(result.events).toMatchObject([
      { id: "3f/a91c02@250", subject: "it's", durationSeconds: 3603, limits: { seconds: 7200, memoryBytes: 2 ** 33 } },
    ]);
    expect(result.summary).toBe("Read 1 row from 1 nextflow file: 1 event, 0 repeats, 0 skipped");
    expect(JSON.stringify(result)).not.toContain("hunter2");
  });

  test("adds its requests to a trace in another zone, whichever comes first", async () => {
    const files = [joined(TRACE_ROWS.slice(0, 2).map((row) => row.slice(0, 11))), executionReport()].map(fileOf);
    for (const paths of [files, files.toReversed()]) {
      const { events, summary } = await importPaths(paths);
      expect(events).toMatchObject([{ limits: { seconds: 7200 }, usage: { readBytes: 512 * 1024 } }]);
      expect(summary).toContain("1 event, 1 repeat");
    }
  });

  test("is refused for a stub run", async () => {
    const command = '<pre class="nfcommand"><code>nextflow run . -stub</code></pre><script>';
    await expect(convert(executionReport().replace("<script>", command))).rejects.toThrow("a stub run");
  });

  test("is found after long libraries, wherever the file's chunks end", async () => {
    const [page, chunk] = [executionReport(), 2 ** 16];
    for (let before = 0; before < 30; before += 3) {
      const padding = " ".repeat(chunk - page.indexOf("window.data = {") - before);
      expect(await eventsOf(page.replace("<script>", `<script>${padding}`))).toHaveLength(1);
    }
  });

  test("says what to import instead where it lists no tasks", async () => {
    await expect(convert(executionReport().replace(/"trace":\[.*\],/s, '"trace":null,'))).rejects.toThrow("its trace");
    await expect(convert("<!doctype html><title>Nextflow timeline</title>")).rejects.toThrow("execution report");
  });
});

describe("Seqera Platform's tasks", () => {
  const { "%cpu": pcpu, peak_rss: peakRss, ...same } = RAW_TASK;
  const task = { ...same, pcpu, peakRss, submit: "2026-03-14T09:00:00Z", machineType: "m5.large", memory: 2 ** 33 };

  test.each([[[task]], [{ tasks: [{ task }], total: 1 }], [{ workflow: { id: "w" }, tasks: [{ task }] }]])(
    "are read in each of their forms, and count once with the trace",
    async (document) => {
      const result = await convert(JSON.stringify(document));
      expect(result.events).toMatchObject([
        { task: "ALIGN", machine: { type: "m5.large" }, usage: { cpuSeconds: 9025.515, peakMemoryBytes: peakRss } },
      ]);
      expect(JSON.stringify(result)).not.toContain("hunter2");
      expect((await importPaths([TRACE, JSON.stringify(document)].map(fileOf))).events).toHaveLength(3);
    },
  );

  test("are a table where columns are named", async () => {
    const columns: [string, string][] = [
      ["task", "task.tag"],
      ["duration", "task.realtime:ms"],
    ];
    expect(await eventsOf(JSON.stringify({ workflow: {}, tasks: [{ task }] }), { columns })).toMatchObject([
      { task: "liver_L1", durationSeconds: 3603 },
    ]);
  });
});

describe("the weblog", () => {
  const messages = [{ event: "started", runId: "session-1" }, weblog("process_started"), weblog("process_completed")];

  test("gives a start and an end one id, and keeps no script or environment", async () => {
    const results = [await convert(jsonLines(messages.slice(0, 2))), await convert(jsonLines(messages))];
    expect(results.map(({ events }) => events)).toMatchObject([
      [{ id: "3f/a91c02@250", status: "running", run: "session-1" }],
      [{ id: "3f/a91c02@250", status: "succeeded", durationSeconds: 3603 }],
    ]);
    expect(JSON.stringify(results)).not.toContain("hunter2");
  });

  test("leaves nothing running of a run that is over", async () => {
    const other = weblog("process_started", { ...RAW_TASK, hash: "00/000002" });
    const { events, summary } = await convert(
      jsonLines([...messages, other, { event: "completed", runId: "session-1" }]),
    );
    expect(events).toMatchObject([{ status: "succeeded" }]);
    expect(summary).toContain("its workflow run ended without it");
  });

  test("leaves a stub run out", async () => {
    const started = { ...messages[0], metadata: { workflow: { stubRun: true } } };
    await expect(convert(jsonLines([started, ...messages.slice(1)]))).rejects.toThrow("a stub run");
  });

  test("takes the inputs that a config adds", async () => {
    const message = { ...weblog("process_completed", { ...RAW_TASK, cpus: 2 }), runcast: { inputs: { bytes: 900 } } };
    expect((await eventsOf(jsonLines([message])))[0]?.inputs).toEqual({ cpus: 2, bytes: 900 });
  });

  test("shares its ids with readable and raw traces, whatever their zone", async () => {
    const { script: _script, env: _env, ...raw } = RAW_TASK;
    const files = [TRACE, joined([Object.keys(raw), Object.values(raw)]), jsonLines(messages)];
    expect((await importPaths(files.map(fileOf))).events).toHaveLength(3);
  });

  test("reads a failure that never started", async () => {
    const failed = { ...RAW_TASK, status: "FAILED", exit: 2147483647, start: 0, realtime: null };
    expect(await eventsOf(JSON.stringify(weblog("process_completed", failed), null, 2))).toMatchObject([
      { status: "failed", endReason: "error" },
    ]);
  });
});
