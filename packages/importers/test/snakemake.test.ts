import { expect, test } from "vitest";
import { BENCHMARK_ROWS, joined, jsonLines } from "./samples.ts";
import { eventsOf, folderOf, importPaths } from "./support.ts";

const PLAIN = "s\th:m:s\tmax_rss\n2.5000\t0:00:02\t10.00\n";

test("reads an extended benchmark, with its Python literals", async () => {
  const [full, bare] = await eventsOf(joined(BENCHMARK_ROWS));
  expect(full).toMatchObject({ task: "sort", subject: "L1,it's", durationSeconds: 12.5031 });
  expect(full?.inputs).toEqual({ bytes: 2 * 2 ** 20, threads: 2, "params.k": 31, "params.fast": true });
  expect(full?.limits).toEqual({ seconds: 300, memoryBytes: 1e9 });
  expect(full?.usage).toEqual({
    cpuSeconds: 11.25,
    peakMemoryBytes: 100.5 * 2 ** 20,
    readBytes: 2 ** 20,
    writeBytes: 2 ** 21,
  });
  expect(bare?.usage).toBeUndefined();
});

test.each([
  [{ s: 600, cpu_time: 0.2, max_rss: 25 }, undefined],
  [{ s: 600, mean_load: 0, max_rss: 25 }, undefined],
  [{ s: 600, cpu_time: 500, max_rss: 25 }, 25 * 2 ** 20],
  [{ s: 600, cpu_time: 0, max_rss: 900 }, 900 * 2 ** 20],
])("leaves out the usage of a container's idle client, as in %j", async (job, bytes) => {
  expect((await eventsOf(jsonLines([{ ...job, rule_name: "call" }])))[0]?.usage?.peakMemoryBytes).toBe(bytes);
});

test("multiplies memory per CPU", async () => {
  const job = { s: 1, max_rss: 1, rule_name: "call", threads: 4, resources: { mem_mb: 1000, mem_mb_per_cpu: 500 } };
  expect((await eventsOf(jsonLines([job])))[0]?.limits).toEqual({ memoryBytes: 2e9 });
});

test("reads JSON Lines, where older versions write the seconds as text", async () => {
  const job = { s: "1.250", "h:m:s": "0:00:01", max_rss: null, rule_name: "sort", wildcards: { sample: "a" } };
  expect(await eventsOf(jsonLines([job, { ...job, s: 1.25 }]))).toMatchObject([
    { task: "sort", subject: "a", durationSeconds: 1.25 },
    { task: "sort", subject: "a", durationSeconds: 1.25 },
  ]);
});

test("takes a plain benchmark's names from its path, and counts a copy of the folder once", async () => {
  const files = {
    "benchmarks/sort/a.tsv": PLAIN,
    "benchmarks/sort/b.benchmark.txt": PLAIN,
    "benchmarks/merge.tsv": PLAIN,
  };
  const { events } = await importPaths([folderOf(files), folderOf(files)]);
  expect(events.map(({ task, subject }) => [task, subject])).toEqual([
    ["merge", undefined],
    ["sort", "a"],
    ["sort", "b"],
  ]);
});

test("takes them from --path-pattern or --task", async () => {
  const folder = folderOf({ "out/A.1.bwa.benchmark.txt": PLAIN });
  const byPattern = await importPaths([folder], { pathPattern: "{sample}.{task}.benchmark.txt" });
  expect(byPattern.events).toMatchObject([{ task: "bwa", subject: "A.1" }]);
  expect((await importPaths([folder], { task: "map" })).events).toMatchObject([{ task: "map", subject: "A.1.bwa" }]);
  await expect(importPaths([folder], { pathPattern: "{task}.tsv" })).rejects.toThrow("does not end in {task}.tsv");
});
