import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseNamingRules, readComment, withDecision } from "../src/index.ts";
import { joined, sacctJson } from "./samples.ts";
import { convert, eventsOf, fileOf, importPaths } from "./support.ts";

const MIB = 2 ** 20;
type Row = Record<string, string | number>;

/** A report of one job and its steps, with the columns that they use. */
function report(job: Row, ...steps: Row[]): string {
  const rows: Row[] = [{ JobID: 7, JobName: "fold", State: "COMPLETED", Elapsed: "00:10:00", ...job }];
  rows.push(...steps.map((step, at) => ({ JobID: `7.${at}`, State: "COMPLETED", ...step })));
  const names = [...new Set(rows.flatMap(Object.keys))];
  return joined([names, ...rows.map((row) => names.map((name) => row[name] ?? ""))], "|");
}

const eventOf = async (...rows: Parameters<typeof report>) => (await eventsOf(report(...rows)))[0];
const minutes = (from: number, to: number) => ({ Start: `2026-03-14T10:0${from}:00`, End: `2026-03-14T10:0${to}:00` });

describe("memory is per node", () => {
  const one = { NTasks: 1, MaxRSS: "100M" };

  test.each<[string, number | undefined, Row, ...Row[]]>([
    [
      "the tasks' total",
      250,
      { NNodes: 1 },
      { NTasks: 4, MaxRSS: "100M", TRESUsageInTot: "cpu=00:01:00,mem=250M,vmem=9G" },
    ],
    ["the largest task times the tasks", 400, { NodeList: "n1" }, { NTasks: 4, MaxRSS: "100M" }],
    ["the tasks of the fullest node", 300, { NNodes: 2 }, { NTasks: 5, MaxRSS: "100M", TRESUsageInTot: "mem=480M" }],
    ["at most the total", 130, { NNodes: 2 }, { NTasks: 4, MaxRSS: "100M", TRESUsageInTot: "mem=130M" }],
    ["a step's own nodes", 400, { NNodes: 4 }, { NNodes: 1, NTasks: 4, MaxRSS: "100M" }],
    ["the script beside its step", 110, {}, { JobID: "7.batch", MaxRSS: "10M" }, one],
    ["steps in turn", 100, {}, { ...one, ...minutes(0, 4) }, { ...one, ...minutes(4, 8) }],
    ["steps side by side", 200, {}, { ...one, ...minutes(0, 5) }, { ...one, ...minutes(4, 8) }],
    ["no more than a request that sufficed", 150, { NNodes: 1, ReqMem: "150M" }, { NTasks: 4, MaxRSS: "100M" }],
    ["more than the request if measured", 100, { NNodes: 1, ReqMem: "50M" }, one],
    ["one task on one CPU", 100, { ReqCPUS: 1 }, { MaxRSS: "100M" }],
    [
      "unknown without the tasks",
      undefined,
      { ReqCPUS: 4, NNodes: 1 },
      { JobID: "7.batch", MaxRSS: "9M" },
      { MaxRSS: "100M" },
    ],
    ["unknown without the nodes", undefined, {}, { NTasks: 4, MaxRSS: "100M" }],
  ])("used: %s", async (_, mebibytes, job, ...steps) => {
    const { events, summary } = await convert(report(job, ...steps));
    expect(events[0]?.usage?.peakMemoryBytes).toBe(mebibytes && mebibytes * MIB);
    expect(summary.includes("add NNodes, NTasks and TRESUsageInTot")).toBe(mebibytes === undefined);
    expect(events[0]!.memoryScope).toBe("node");
  });

  test.each<[number | undefined, Row]>([
    [80, { ReqMem: "320G", NNodes: 4 }],
    [80, { ReqMem: "480G", NodeList: "gpu3,n[01-02,09],r[1-2]c[5]" }],
    [80, { ReqMem: "80Gn" }],
    [80, { ReqMem: "10Gc", ReqCPUS: 16, NodeList: "n[1-2]" }],
    [80, { ReqMem: "80G", ReqNodes: 1, AllocTRES: "cpu=64,mem=160G,node=2" }],
    [80, { ReqTRES: "cpu=4,mem=160G", NNodes: 2 }],
    [80, { ReqMem: "80G", ReqCPUS: 1 }],
    [undefined, { ReqMem: "320G", ReqCPUS: 8 }],
    [undefined, { ReqMem: "320G", NodeList: "n[1-2,+" }],
    [undefined, { ReqMem: "10Gc", NNodes: 1 }],
  ])("requested: %s GiB for %j", async (gibibytes, job) => {
    expect((await eventOf(job))?.limits?.memoryBytes).toBe(gibibytes && gibibytes * 1024 * MIB);
  });
});

describe("a kill that Slurm calls a failure", () => {
  const job = { State: "FAILED", NNodes: 1, ReqMem: "128M", Timelimit: "00:11:00" };
  const full = { NTasks: 4, MaxRSS: "60M", TRESUsageInTot: "mem=230M" };

  test.each<[string, Row, ...Row[]]>([
    ["memory", { ExitCode: "0:9" }, { JobID: "7.batch", State: "CANCELLED by 0", MaxRSS: "200M" }],
    ["memory", { ExitCode: "1:0" }, { ...full, State: "CANCELLED by 0", ExitCode: "0:9" }],
    ["memory", {}, full],
    ["memory", { ExitCode: "1:0" }, { State: "OUT_OF_MEMORY" }],
    ["error", { ExitCode: "1:0" }, { ...full, ExitCode: "1:0" }],
    ["error", { ExitCode: "0:9" }, { JobID: "7.batch", MaxRSS: "20M" }],
    ["timeout", { ExitCode: "12:0" }],
    ["timeout", { ExitCode: "140:0" }],
    ["timeout", { JobName: "nf-ALIGN_(a)" }],
    ["error", { ExitCode: "12:0", Timelimit: "01:00:00" }],
    ["error", { JobName: "nf-ALIGN_(a)", ExitCode: "1:0" }],
  ])("is %s with %j", async (endReason, more, ...steps) => {
    expect(await eventOf({ ...job, ...more }, ...steps)).toMatchObject({ status: "failed", endReason });
  });
});

describe("free text", () => {
  const text = fc
    .array(fc.constantFrom("ls", " -l", "|", "\n", "2", "a b", "COMPLETED", '"', "é"), { maxLength: 6 })
    .map((parts) => `x${parts.join("").replace(/\n\s*\n/g, "\n")}x`.replace(/\n+/g, "\n"));

  test.each([
    "Cluster JobID JobIDRaw JobName User State Submit Elapsed MaxRSS Comment",
    "Cluster JobID JobIDRaw JobName User State SubmitLine Submit Elapsed",
    "Account Comment Elapsed JobID JobIDRaw JobName State Submit WorkDir",
    "JobID JobIDRaw JobName State Elapsed SubmitLine Suspended SystemComment TotalCPU TRESUsageInTot UID User WCKey",
  ])("may hold bars and line breaks, in %s", async (columns) => {
    const names = columns.split(" ");
    const property = fc.asyncProperty(fc.array(fc.tuple(text, text), { minLength: 1, maxLength: 4 }), async (jobs) => {
      const rows = jobs.map(([JobName, free], at): Row => {
        const fixed = { Cluster: "c", User: "u", Account: "a", State: "COMPLETED", Submit: "2026-03-14T10:00:00" };
        const ids = { JobID: at + 1, JobIDRaw: at + 1, UID: 1000, Suspended: "00:00:00", TotalCPU: "00:00.006" };
        return {
          ...fixed,
          ...ids,
          JobName,
          Elapsed: `00:00:0${at + 1}`,
          Comment: free,
          SubmitLine: free,
          WorkDir: "/w",
        };
      });
      const events = await eventsOf(joined([names, ...rows.map((row) => names.map((name) => row[name] ?? ""))], "|"));
      expect(events.map(({ task, durationSeconds }) => [task, durationSeconds])).toEqual(
        jobs.map(([name], at) => [name, at + 1]),
      );
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });

  test.each(["^|^", "||", "|;|", "@@", "\t", "\x1f", "_SEP_", "<|>", "¦"])(
    "is kept whole between %j",
    async (separator) => {
      const rows = [
        ["JobID", "JobName", "State", "Elapsed", "Comment"],
        [7, "ls | wc", "COMPLETED", "00:10:00", ""],
      ];
      expect(await eventsOf(joined(rows, separator))).toMatchObject([{ task: "ls | wc", durationSeconds: 600 }]);
    },
  );

  test("may begin a row", async () => {
    expect(await eventsOf("JobName|JobID|Elapsed\na\nb|c|1|00:10\nd|2|00:10\n")).toMatchObject([
      { task: "a\nb|c" },
      { task: "d" },
    ]);
  });

  test("does not join rows whose other cells are odd", async () => {
    const text = "JobID|JobName|User|Elapsed|Comment\n1|a|Ada L|600|\n2|b|Ada L|1h|\n";
    expect(await eventsOf(text)).toMatchObject([{ durationSeconds: 600 }, { durationSeconds: 3600 }]);
  });

  test("does not hide a row that was cut short", async () => {
    const { events, summary } = await convert(
      "JobID|JobName|State|Elapsed|Comment\n1|a|COMPLETED|00:01|\n2|b|COMP\n3|c|COMPLETED|00:03|\n",
    );
    expect(events.map(({ task }) => task)).toEqual(["a", "c"]);
    expect(summary).toMatch(/skipped 1 row.*line 3/);
  });
});

test("a comment gives names and inputs, and none of its other text is kept", async () => {
  const event = await eventOf({ Comment: "hunter2 runcast:bytes=1.2e6,fast=true,mode=a%2Cb,task=T,subject=7 x=1" });
  expect(event).toMatchObject({ task: "T", subject: "7" });
  expect(event?.inputs).toEqual({ bytes: 1_200_000, fast: true, mode: "a,b" });
  expect(JSON.stringify(event)).not.toContain("hunter2");
});

test("a decision goes into a comment, beside its other words, and comes back in the job's event", async () => {
  const advice = { seconds: 600, mode: "on", reason: "It's 1,2 (of *3*) = 50%." } as const;
  const first = withDecision("billing=7 runcast:resize,plate=2 x", { own: { seconds: 9 }, set: {}, advice });
  const Comment = withDecision(first, { own: { seconds: 7200 }, set: { seconds: 600 }, advice });
  expect(Comment).toMatch(/^billing=7 runcast:resize,plate=2,own.seconds=7200,[\w.=,%-]+ x$/);
  const event = await eventOf({ Comment, Timelimit: "00:10:00", ReqMem: "1Gn" });
  expect(event).toMatchObject({ advice, ownLimits: { seconds: 7200, memoryBytes: 1024 * MIB } });
  expect(event?.inputs).toEqual({ plate: 2 });
});

test("a comment that is nearly full loses the reason first", () => {
  const decision = { own: { seconds: 7200 }, set: {}, advice: { mode: "on", reason: "why".repeat(20) } } as const;
  expect(readComment(withDecision(`${"x".repeat(950)} runcast`, decision)).advice).toEqual({ mode: "on" });
  expect(withDecision(`${"x".repeat(1000)} runcast`, decision)).toBeUndefined();
});

test("a comment cannot name another user, and a damaged decision costs no job", async () => {
  const event = await eventOf({ User: "ada", Comment: "runcast:user=bo,own.seconds=-1,advice.mode=maybe" });
  expect([event?.inputs, event?.advice, event?.ownLimits]).toEqual([{ user: "ada" }, undefined, undefined]);
});

test("a code in a comment stays a label, as it does in the request that sbatch sends", async () => {
  const event = await eventOf({ Comment: "runcast:plate=007,rate=0.5,offset=0" });
  expect(event?.inputs).toEqual({ plate: "007", rate: 0.5, offset: 0 });
});

test("a job that is not yet recorded in full does not use up its id", async () => {
  const reports = ["", "p"].map((Partition) => report({ JobName: "allocation", Partition }));
  expect(await eventsOf(reports.join(""))).toMatchObject([{ inputs: { partition: "p" } }]);
});

test("attempts that share a job's number and submit time each count, and once", async () => {
  const file = fileOf("JobID|State|Elapsed\n7|REQUEUED|00:00:09\n7|COMPLETED|00:01:00\n");
  expect((await importPaths([file, file])).events).toMatchObject([{ id: "slurm/7@0" }, { durationSeconds: 60 }]);
});

describe("Snakemake's jobs", () => {
  const JobName = "0b7e6c1a-52f3-4d0e-9a11-3c5de2f7a001";

  test.each([
    { JobName, SubmitLine: "sbatch --comment 'rule_sort_wildcards_a' --wrap=x" },
    { JobName: "snakejob.sort.12.sh" },
  ])("are named after their rule in %j", async (job) => expect((await eventOf(job))?.task).toBe("sort"));

  test("are not lumped together where the rule is lost", async () => {
    await expect(convert(report({ JobName, Comment: "" }))).rejects.toThrow("AccountingStoreFlags=job_comment");
  });
});

describe("Nextflow's jobs", () => {
  const jobs = report({ JobName: "nf-RNASEQ_STAR_ALIGN_(liver)" });
  const trace = (jobId: number) => `native_id\tname\trealtime\n${jobId}\tRNASEQ:STAR_ALIGN (liver)\t9m\n`;
  const tasksOf = async (...files: string[]) => (await importPaths(files.map(fileOf))).events.map(({ task }) => task);

  test("take their process's name from a trace, whichever file comes first", async () => {
    expect(await tasksOf(jobs, trace(8))).toEqual(["RNASEQ:STAR_ALIGN", "RNASEQ:STAR_ALIGN"]);
    expect(await tasksOf(trace(8), jobs)).toEqual(["RNASEQ:STAR_ALIGN", "RNASEQ:STAR_ALIGN"]);
  });

  test("count once with their trace", async () => {
    expect(await tasksOf(jobs, trace(7))).toEqual(["RNASEQ:STAR_ALIGN"]);
  });

  test("tell their trace what they asked for, and why they were killed", async () => {
    const killed = report({ JobName: "nf-ALIGN_(a)", State: "TIMEOUT", Timelimit: "00:10:00" });
    const files = [killed, "native_id\tname\tstatus\texit\trealtime\n7\tALIGN (a)\tFAILED\t-\t-\n"].map(fileOf);
    expect((await importPaths(files)).events).toMatchObject([
      { endReason: "timeout", durationSeconds: 600, limits: { seconds: 600 }, batchJob: { seenBy: "engine" } },
    ]);
  });

  test("tell only the queue where Nextflow reports them, even if only squeue showed the comment", async () => {
    const naming = parseNamingRules({ workflow: "rnaseq" });
    const sync = (comment: string) => ({ naming, slurmSync: { comments: new Map([["7", comment]]) } });
    const kinds = async (...args: Parameters<typeof eventsOf>) => (await eventsOf(...args)).map((e) => e.queueOnly);
    expect(await kinds(report({ JobName: "nf-ALIGN", Comment: "runcast:reported" }))).toEqual([true]);
    expect(await kinds(jobs, sync("runcast:reported"))).toEqual([true]);
    expect(await kinds(jobs, sync(""))).toEqual([true, undefined]);
    expect(await kinds(jobs, { slurmSync: { comments: new Map() } })).toEqual([true]);
  });

  test("take it from the running system", async () => {
    const knownTasks = async () => ["RNASEQ:STAR_ALIGN", "RNASEQ_STAR_ALIGN"];
    expect(await eventsOf(jobs, { knownTasks })).toMatchObject([{ task: "RNASEQ:STAR_ALIGN", subject: "liver" }]);
  });

  test("follow a rule for the name that Slurm shows", async () => {
    const naming = parseNamingRules({ rename: [{ match: "nf-.*_(\\w+)", to: "$1" }] });
    expect(await eventsOf(jobs, { naming })).toMatchObject([{ task: "ALIGN" }]);
  });
});

describe.each(["old", "current"] as const)("%s JSON", (version) => {
  test.each([undefined, 1])("gives the job, with an indent of %s", async (indent) => {
    const result = await convert(JSON.stringify(sacctJson(version), null, indent));
    expect(result.events).toMatchObject([
      {
        task: "fold",
        startedAt: "2026-03-14T08:00:05.000Z",
        durationSeconds: 60,
        limits: { seconds: 600, memoryBytes: 1024 * MIB },
        inputs: { user: "ada", cpus: 4, nodes: 1, bytes: 12 },
        usage: { cpuSeconds: 21, peakMemoryBytes: 401 * MIB },
      },
    ]);
    expect(JSON.stringify(result)).not.toContain("hunter2");
  });

  test("gives it the id that the text form does", async () => {
    const text = report({ Cluster: "north", JobID: 71, Submit: "2026-03-14T09:00:00", Start: "2026-03-14T09:00:05" });
    const files = [text, JSON.stringify(sacctJson(version))].map(fileOf);
    expect((await importPaths(files, { timezone: "Europe/Oslo" })).events).toHaveLength(1);
  });
});
