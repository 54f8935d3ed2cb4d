import { describe, expect, test } from "vitest";
import { joined, SACCT_ROWS, SWF } from "./samples.ts";
import { convert, eventsOf, fileOf, idsOf, importPaths } from "./support.ts";

describe("sacct", () => {
  const REPORT = joined(SACCT_ROWS, "|");

  test("gives one event per job, with its steps' memory and its own state", async () => {
    const { events, summary } = await convert(REPORT);
    expect(events).toMatchObject([
      {
        task: "fold",
        status: "succeeded",
        durationSeconds: 93_784,
        limits: { seconds: 172_800, memoryBytes: 8 * 2 ** 30 },
        machine: { host: "n17" },
        inputs: { user: "ada", cpus: 4 },
        usage: { cpuSeconds: 245.5, peakMemoryBytes: 1.5 * 2 ** 30 + 2 ** 20 },
      },
      { status: "cancelled", durationSeconds: 30, limits: { memoryBytes: 250 * 2 ** 20 } },
      { status: "failed", endReason: "memory", limits: { memoryBytes: 2 ** 30 } },
      { status: "queued" },
    ]);
    expect(summary).toMatch(/Read 6 rows.*0 skipped/);
  });

  test("reads --parsable and fixed-width output alike", async () => {
    const ruled = [SACCT_ROWS[0], SACCT_ROWS[0].map(() => "-".repeat(19)), ...SACCT_ROWS.slice(1)];
    const expected = await eventsOf(REPORT);
    expect(await eventsOf(REPORT.replaceAll("\n", "|\n"))).toEqual(expected);
    expect(
      await eventsOf(
        joined(
          ruled.map((row) => row.map((cell) => cell.padStart(19))),
          " ",
        ),
      ),
    ).toEqual(expected);
  });

  test("understands a state that was cut short", async () => {
    const report =
      "JobID     State    Elapsed\n----- ---------- --------\n7     OUT_OF_ME+ 00:00:09\n7.ba+  COMPLETED 00:00:09\n";
    expect(await eventsOf(report.replace("     State    Elapsed", "      State  Elapsed"))).toMatchObject([
      { endReason: "memory", durationSeconds: 9 },
    ]);
  });

  test.each(["\n", "|\n"])("keeps a job name whole that holds a bar, in lines that end in %j", async (ending) => {
    const [event] = await eventsOf(REPORT.replace("|fold|", "|a|b|").replaceAll("\n", ending));
    expect(event).toMatchObject({ task: "a|b", durationSeconds: 93_784 });
  });

  test("lets a running job finish in a later report, under the same id in any zone", async () => {
    const earlier = fileOf(joined(SACCT_ROWS.slice(0, 2), "|").replace("COMPLETED", "RUNNING"));
    const { events } = await importPaths([earlier, fileOf(REPORT)], { timezone: "America/Lima" });
    const [id] = idsOf(await eventsOf(REPORT));
    expect(events.slice(0, 2)).toMatchObject([
      { id, status: "running" },
      { id, status: "succeeded" },
    ]);
  });

  test("keeps a job that ran while the clocks went back", async () => {
    const report = "JobID|State|Start|End|Elapsed\n1|COMPLETED|2025-10-26T02:50:00|2025-10-26T02:10:00|00:20:00\n";
    expect(await eventsOf(report, { timezone: "Europe/Oslo" })).toMatchObject([
      { startedAt: "2025-10-26T00:50:00.000Z", finishedAt: "2025-10-26T01:10:00.000Z" },
    ]);
  });

  test("names the jobs of workflow engines after their rule or process", async () => {
    const report = `JobID|JobName|State|Elapsed|Comment
1|0b7e6c1a-52f3-4d0e-9a11-3c5de2f7a001|COMPLETED|00:00:05|rule_map_reads_wildcards_liver
2|nf-ALIGN_(heart)|COMPLETED|00:00:05|`;
    expect(await eventsOf(report)).toMatchObject([
      { task: "map_reads", subject: "liver" },
      { task: "ALIGN", subject: "heart" },
    ]);
  });

  test.each(["7.164", "7,164"])("reads %s raw seconds as the whole number that they must be", async (seconds) => {
    expect(await eventsOf(`JobID|State|ElapsedRaw\n1|COMPLETED|${seconds}\n`)).toMatchObject([
      { durationSeconds: 7164 },
    ]);
  });

  test("refuses Snakemake's efficiency report, in which a failure looks like a success", async () => {
    await expect(convert(",JobID,JobName,RuleName,Elapsed\n0,7.0,python,rule_a,00:01:00\n")).rejects.toThrow(
      "efficiency",
    );
  });

  test("says which command to run where the columns hold no time", async () => {
    await expect(convert("JobID|JobName|State|ExitCode\n1|a|COMPLETED|0:0\n")).rejects.toThrow(
      /no Elapsed.*sacct --parsable2/,
    );
  });
});

describe("the Standard Workload Format", () => {
  test("gives absolute times, labels and totals over the processors", async () => {
    const { events, summary } = await convert(SWF);
    expect(events).toMatchObject([
      {
        id: "1700000000/1",
        task: "executable-3",
        startedAt: "2023-11-14T22:13:30.000Z",
        durationSeconds: 100,
        limits: { seconds: 600, memoryBytes: 4 * 2 ** 20 },
        inputs: { processors: 4, user: "7", group: "2", queue: "1" },
        usage: { cpuSeconds: 362 },
      },
      { task: "job", status: "failed", endReason: "timeout", parents: ["1700000000/1"], inputs: { processors: 8 } },
      { status: "cancelled" },
    ]);
    expect(summary).toContain("0 skipped");
  });

  test("tells logs without a header apart", async () => {
    const log = SWF.replace(/^;.*\n/gm, "");
    const { events } = await importPaths([log, log, log.replace(" 100 ", " 101 ")].map(fileOf));
    expect(events.map((event) => event.durationSeconds)).toEqual([100, 605, undefined, 101]);
  });
});
