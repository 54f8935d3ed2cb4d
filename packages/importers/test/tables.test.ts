import { describe, expect, test } from "vitest";
import { type ImportOptions, readTable } from "../src/index.ts";
import { ARFF, joined, TABLE_ROWS } from "./samples.ts";
import { convert, eventsOf, fileOf, importPaths } from "./support.ts";

const timed = (unit = ""): ImportOptions => ({ task: "t", columns: [["durationSeconds", `time${unit}`]] });

describe("a delimited table", () => {
  test("maps columns that are named after fields, and makes no other column an input", async () => {
    const { events, summary } = await convert(joined(TABLE_ROWS, ","));
    expect(events).toMatchObject([
      { task: "align", status: "succeeded", finishedAt: "2026-03-01T10:05:11.400Z" },
      { status: "failed", endReason: "error", durationSeconds: 1250.25 },
    ]);
    expect(events[0]?.inputs).toEqual({ bytes: 1862380804 });
    expect(summary).toMatch(/not used.*: Notes/);
  });

  test("maps columns, units, constants and status words by options", async () => {
    const events = await eventsOf('tool,ms,size,zip,rss,exit\n"a\nb",1500,2,1234,1.5 GiB,0\nc,20,3,5678,512,1\n', {
      columns: [
        ["task", "tool"],
        ["duration", "MS:ms"],
        ["inputs.bytes", "size:MB"],
        ["inputs.zip", "zip:label"],
        ["usage.peakMemoryBytes", "rss:KiB"],
        ["status", "exit"],
      ],
      constants: [["machine.vcpus", "4"]],
      statusValues: [
        ["0", "succeeded"],
        ["1", "memory"],
      ],
    });
    expect(events).toMatchObject([
      {
        task: "a\nb",
        durationSeconds: 1.5,
        inputs: { bytes: 2e6, zip: "1234" },
        machine: { vcpus: 4 },
        usage: { peakMemoryBytes: 1.5 * 2 ** 30 },
      },
      { status: "failed", endReason: "memory", usage: { peakMemoryBytes: 512 * 1024 } },
    ]);
  });

  test("counts equal rows each, and a longer copy's rows once", async () => {
    const { events } = await importPaths(["time\n5\n5\n", "time\n5\n5\n5\n7\n"].map(fileOf), timed());
    expect(events.map((event) => event.durationSeconds)).toEqual([5, 5, 5, 7]);
  });

  test("gives a run the same id in an export from another time zone", async () => {
    const idAt = async (startedAt: string) =>
      (await eventsOf(`task,startedAt,durationSeconds\nalign,${startedAt},12\n`))[0]!.id;
    const id = await idAt("2026-03-14T10:00:00Z");
    expect(await idAt("2026-03-14T15:30:00+05:30")).toBe(id);
    expect(await idAt("2026-03-14T10:00:00+05:30")).not.toBe(id);
  });

  test("does not take a timeout's penalty, or a total, for a measurement", async () => {
    const table = "name,time,runstatus\na,72000,timeout\nTotal,72000,ok\n";
    expect((await eventsOf(table, timed())).map((event) => event.durationSeconds)).toEqual([undefined]);
    expect(await eventsOf(table, { ...timed(), constants: [["limits.seconds", "2h"]] })).toMatchObject([
      { durationSeconds: 7200 },
    ]);
  });

  test.each([
    ["1h 30m", "", 5400],
    ["PT1M30.5S", "", 90.5],
    ["1 day, 0:00:01", "", 86_401],
    ["01:30", ":h", 5400],
    ["01:30", ":min", 90],
    ["1 234,5", "", 1234.5],
    ["1,234.5", "", 1234.5],
  ])("reads the duration %s%s", async (text, unit, durationSeconds) => {
    expect(await eventsOf(`id\ttime\n1\t${text}\n`, timed(unit))).toMatchObject([{ durationSeconds }]);
  });

  test.each([
    [
      "1,234;2026-03-01",
      /line 2: durationSeconds: "1,234".*--decimal/,
      { decimal: "comma" },
      { durationSeconds: 1.234 },
    ],
    ["1.234;2026-03-01", /--decimal/, { decimal: "comma" }, { durationSeconds: 1234 }],
    [
      "5;01/02/2026",
      /line 2: startedAt.*--date-order/,
      { dateOrder: "dmy" },
      { startedAt: "2026-02-01T00:00:00.000Z" },
    ],
  ] as const)(
    "stops at %s, which has two readings, until an option settles it",
    async (row, message, options, expected) => {
      const table = `task;durationSeconds;startedAt\nt;${row}\n`;
      await expect(convert(table)).rejects.toThrow(message);
      expect(await eventsOf(table, options)).toMatchObject([expected]);
    },
  );

  test("does not take a list or a version for proof of how numbers and dates are written", async () => {
    await expect(convert("task\tdurationSeconds\tgpus\nt\t12.345\t0,1\n")).rejects.toThrow("--decimal");
    await expect(convert("task,version,durationSeconds,startedAt\nt,1.20.10,1,01/02/2026\n")).rejects.toThrow(
      "--date-order",
    );
  });

  test("finds the header below a title, also if the first row spans lines", async () => {
    const { columns, rows } = await readTable(fileOf('Runs, March\na,b,c\n1,"two\nlines",3\n'));
    expect(columns.map(({ name }) => name)).toEqual(["a", "b", "c"]);
    for await (const { cells } of rows) expect(cells).toEqual(["1", "two\nlines", "3"]);
  });

  test("says what is missing, and which columns there are", async () => {
    await expect(convert("tool,took\na,1\n")).rejects.toThrow(/--column durationSeconds.*--task.*tool, took/);
    await expect(convert("tool,took\na,1\n", timed())).rejects.toThrow("no column time");
    await expect(convert("time\n1\n", timed(":MB"))).rejects.toThrow("MB is not a unit");
  });

  test("keeps the names of object internals as text", async () => {
    const [event] = await eventsOf("task,durationSeconds,inputs.constructor,inputs.__proto__\n__proto__,1,x,y\n");
    expect(event).toMatchObject({ task: "__proto__", inputs: { constructor: "x" } });
  });
});

describe("ARFF", () => {
  test("reads quotes, comments, weights, missing values and sparse rows", async () => {
    const { columns, rows } = await readTable(fileOf(ARFF));
    const cells = [];
    for await (const row of rows) cells.push(row.cells);
    expect(columns[0]).toEqual({ name: "the solver", kind: "nominal", labels: ["fast", "slow, sure"] });
    expect(cells).toEqual([
      ["fast", "10", "it's 5%", "1.5"],
      ["slow, sure", "20", "?", "2"],
      ["fast", undefined, undefined, "3"],
      ["fast", "0", undefined, "4"],
    ]);
  });

  test("keeps a nominal number a label", async () => {
    const arff = "@relation r\n@attribute inputs.queue {1,2}\n@attribute time numeric\n@data\n2,7\n";
    expect(await eventsOf(arff, timed())).toMatchObject([{ inputs: { queue: "2" }, durationSeconds: 7 }]);
  });

  test("refuses a relational attribute", async () => {
    await expect(convert("@relation r\n@attribute bag relational\n@data\n")).rejects.toThrow(
      "line 2: attributes of type relational",
    );
  });
});

const wideTable = (columns: number) => {
  const padding = Array.from({ length: columns - 2 }, (_, at) => `probe_${at}`);
  const rows = [
    [...padding, "task", "durationSeconds"],
    ...[7, 8].map((time) => [...padding.map(() => 0), "align", time]),
  ];
  return `Wide results\n\n${rows.map((row) => row.join()).join("\n")}\n`;
};

test("a header of 30,000 columns is read to its end, and one past the limit is refused", async () => {
  expect((await eventsOf(wideTable(30_000))).map((event) => event.durationSeconds)).toEqual([7, 8]);
  await expect(convert(wideTable(100_001))).rejects.toThrow("more columns than the limit of 100000");
});

test.each(['Bob,\nAda,"a, ""b""\nc"', 'Ada,"a, ""b""\nc"\nBob,'])(
  "a quoted line break in %j makes no row the header",
  async (rows) => {
    const path = fileOf(`name,note\n${rows}\n`);
    expect((await readTable(path)).columns.map(({ name }) => name)).toEqual(["name", "note"]);
  },
);
