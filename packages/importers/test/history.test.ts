import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { FingerprintCounts } from "../src/fingerprints.ts";
import { parseNamingRules } from "../src/index.ts";
import { joined, jsonLines, SACCT_ROWS } from "./samples.ts";
import { convert, eventsOf, fileOf, folderOf, idsOf, importPaths } from "./support.ts";

const event = (id: string, more = {}) => ({
  id,
  workflow: "w",
  task: "t",
  status: "succeeded",
  durationSeconds: 1,
  ...more,
});

describe("event lines", () => {
  test("pass in their order, without repeats of a finished id", async () => {
    const kept = [event("b", { status: "running" }), event("a"), event("b"), event("a", { workflow: "other" })];
    const { events, summary } = await convert(
      gzipSync(jsonLines([...kept, event("a"), event("a", { status: "running" })])),
    );
    expect(events).toEqual(kept);
    expect(summary).toBe("Read 6 rows from 1 events file: 4 events, 2 repeats, 0 skipped");
  });

  test("survive a damaged line, which the summary names", async () => {
    const { events, summary } = await convert(
      `{"id":"cut\r\n\r\n${jsonLines([event("a"), event("b", { durationSeconds: -1 })])}`,
    );
    expect(idsOf(events)).toEqual(["a"]);
    expect(summary).toMatch(/not valid JSON .*line 1\)\n.*durationSeconds.*line 4\)/);
  });

  test("are read in another encoding only if it is named", async () => {
    const text = Buffer.from(`\uFEFF${jsonLines([event("é")])}`, "utf16le");
    await expect(convert(text)).rejects.toThrow("--encoding");
    expect(idsOf(await eventsOf(text, { encoding: "utf-16le" }))).toEqual(["é"]);
  });
});

test("a folder may hold other files, but a file that is named has to give something", async () => {
  const folder = folderOf({
    "b/2.jsonl": jsonLines([event("2")]),
    "a.jsonl": jsonLines([event("1")]),
    "notes.md": "Hello",
    ".x": "",
  });
  const { events, summary } = await importPaths([folder]);
  expect(idsOf(events)).toEqual(["1", "2"]);
  expect(summary).toMatch(/left out .*notes\.md: the format was not recognised/);
  await expect(importPaths([folder, fileOf("")])).rejects.toThrow("the file is empty");
  await expect(importPaths([`${folder}/absent`])).rejects.toThrow("no such file or folder");
});

test("naming rules rename, ignore and place tasks, and leave ids alone", async () => {
  const report = joined(SACCT_ROWS, "|").replace("|72|fold|", "|72|unfold|");
  const naming = parseNamingRules({
    workflow: "proteins",
    run: "night",
    ignore: ["un.*"],
    rename: [
      { match: "old", to: "never" },
      { match: "f(.*)", to: "h$1" },
    ],
    machines: [{ match: "n1\\d", type: "fat", provider: "campus" }],
  });
  const [plain, named] = [await eventsOf(report), await eventsOf(report, { naming })];
  expect(named).toMatchObject([
    {
      id: plain[0]?.id,
      workflow: "proteins",
      run: "night",
      task: "hold",
      machine: { host: "n17", type: "fat", provider: "campus" },
    },
    { id: plain[2]?.id, task: "hold" },
    { task: "hold", status: "queued" },
  ]);
  expect(() => parseNamingRules({ ignore: ["("] })).toThrow("ignore.0");
});

describe("limits", () => {
  const bomb = Buffer.concat(Array(100).fill(gzipSync(`${" ".repeat(2 ** 20)}\n`)));

  test.each([
    ["a long line", `{"id":"${"a".repeat(17 * 2 ** 20)}`, "line 1 is longer than the limit"],
    ["a long row", `task,durationSeconds\nt,"${"a".repeat(17 * 2 ** 20)}`, "longer than the limit"],
    ["a row of nothing but separators", `task,durationSeconds\n${",".repeat(17 * 2 ** 20)}`, "longer than the limit"],
    ["a deep line", `{"id":${"[".repeat(1000)}`, "nested deeper than the limit"],
    ["a deep document", `{\n"id":${"[".repeat(1000)}`, "nested deeper than the limit"],
    ["a gzip bomb", Buffer.concat([gzipSync(jsonLines([event("a")])), bomb]), "500 times its size"],
    ["a cut gzip file", gzipSync(jsonLines([event("a")])).subarray(0, 30), "damaged gzip data"],
  ])("refuse %s", async (_, content, message) => {
    await expect(convert(content)).rejects.toThrow(message);
  });
});

test("fingerprints tell similar ids apart as their table grows", () => {
  const counts = new FingerprintCounts();
  const ids = Array.from({ length: 200_000 }, (_, at) => `run/${at}`);
  expect(ids.filter((id) => counts.add(id) !== 1)).toEqual([]);
  expect(ids.filter((id) => counts.add(id) !== 2)).toEqual([]);
});
