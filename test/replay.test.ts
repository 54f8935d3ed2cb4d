import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchChromium } from "../infra/local/chromium.ts";
import { parseLines } from "./support/cli.ts";
import { illegibleText } from "./support/legibility.ts";
import { runsOf } from "./support/runs.ts";
import { RUNCAST, temporaryFolder } from "./support/system.ts";

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

const runcast = (...args: string[]) =>
  spawnSync(process.execPath, [RUNCAST, ...args], { cwd: folder, encoding: "utf8" });

function save(name: string, rows: object[]): string {
  writeFileSync(join(folder, name), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  return name;
}

test("replay prints a table beside the baselines, and says when it relies on file order", () => {
  const untimed = runsOf("a\u001b[2Jb", 0, 20).map((run) => ({ ...run, startedAt: undefined }));
  const { stdout, stderr, status } = runcast("replay", save("untimed.jsonl", untimed));
  expect(status).toBe(0);
  expect(stdout).toMatch(/Runcast +Last run +Mean of 10 +Two-stage +Coverage/);
  expect(stdout).toMatch(/Overall +15 /);
  expect(stdout).not.toContain("\u001b");
  expect(stderr).toContain("20 events have no timestamps and were taken in file order");
});

const GIB = 2 ** 30;
const MARKUP = '</svg><img src="x" onerror="alert(1)">';

/** Two tasks that use a tenth of the memory, and an eighth of the cores, that they ask for. */
const wasteful = [MARKUP, `RNASEQ:${"A_LONG_SUBWORKFLOW:".repeat(4)}ALIGN`].flatMap((task) =>
  runsOf(task, 0, 60).map((run) => ({
    ...run,
    run: "first",
    submittedAt: runsOf(task, 0, 1)[0]!.startedAt,
    inputs: { ...run.inputs, cpus: 8, user: "ada" },
    limits: { seconds: 7_200, memoryBytes: 10 * GIB },
    usage: { peakMemoryBytes: GIB, cpuSeconds: run.durationSeconds },
  })),
);

test("the savings are those of the limits that replay writes", () => {
  const { stdout } = runcast("replay", save("wasteful.jsonl", wasteful), "--limits", "limits.jsonl", "--json");
  const advice = new Map(parseLines(readFileSync(join(folder, "limits.jsonl"), "utf8")).map((line) => [line.id, line]));
  expect(advice.size).toBe(120);
  expect(advice.get(wasteful[0]!.id)).toEqual({ id: wasteful[0]!.id, seconds: 7_200, memoryBytes: 10 * GIB });
  const byteSeconds = (bytesOf: (id: string) => number) =>
    wasteful.reduce((total, { id, durationSeconds }) => total + bytesOf(id) * durationSeconds!, 0);
  const { total, idleCores } = JSON.parse(stdout).savings;
  expect(total.memoryBytes.used / byteSeconds(() => GIB)).toBeCloseTo(1, 9);
  expect(total.memoryBytes.own.reserved / total.memoryBytes.used).toBeCloseTo(10, 9);
  expect(total.memoryBytes.runcast.reserved / byteSeconds((id) => advice.get(id).memoryBytes)).toBeCloseTo(1, 9);
  expect(total.memoryBytes.runcast.reserved).toBeLessThan(total.memoryBytes.own.reserved / 2);
  expect(idleCores).toMatchObject([{ requestedCores: 8, enoughCores: 1 }, { runs: 60 }]);
});

test("the page needs nothing else, keeps names as text, and is legible on a phone and in the dark", async () => {
  const { stdout } = runcast("replay", save("wasteful.jsonl", wasteful), "--report", "savings.html", "--risk", "5%");
  expect(stdout).toMatch(/Memory: Runcast would have reserved .* less than your limits/);
  for (const [width, colorScheme] of [
    [1280, "light"],
    [390, "dark"],
  ] as const) {
    const page = await browser.newPage({ viewport: { width, height: 900 }, colorScheme });
    const requests: string[] = [];
    page.on("request", (request) => void requests.push(request.url()));
    await page.goto(`file://${join(folder, "savings.html")}`);
    const text = await page.innerText("main");
    for (const words of [MARKUP, "5% risk", "many more cores", "Mean of 10"]) expect(text).toContain(words);
    expect(await page.locator("figcaption").count()).toBe(6);
    expect([requests.length, await page.locator("img").count(), await illegibleText(page)]).toEqual([1, 0, []]);
  }
});

/** What the terminal and the page say, each on one line. */
async function reportsOn(file: string, ...options: string[]): Promise<string[]> {
  const { stdout } = runcast("replay", file, "--report", "page.html", ...options);
  const page = await browser.newPage();
  await page.goto(`file://${join(folder, "page.html")}`);
  const onPage = (await page.innerText("main")).replace("What Runcast would have done", "");
  return [stdout, onPage].map((text) => text.replaceAll(/\s+/g, " ").trim());
}

test("the report opens with the saving, shows when it comes, and names the wasters, their limits and the command", async () => {
  for (const text of await reportsOn(save("wasteful.jsonl", wasteful), "--at", "submission")) {
    expect(text).toMatch(
      /^Runcast would have reserved 0% less memory .* On a second run of the same tasks it would reserve 8\d% less memory/,
    );
    expect(text).toMatch(
      /The first run 0% less 100.0% .* The same run again 8\d% less 0.0% .* All, resized while waiting [78]\d% less/,
    );
    expect(text).toMatch(/Resizing jobs while they wait would have saved a further [\d.]+ GiB-hours/);
    expect(text).toMatch(
      /Idle core-hours Asks for Used at most Suggested .* 10 GiB, 2 h 1 GiB, [\d.]+ \w+ 1.25 GiB, 12 min/,
    );
    expect(text).toMatch(/User Jobs Unused GiB-hours Idle core-hours .*ada 120 [\d.]+ [\d.]+/);
    expect(text).toContain("runcast config nextflow --workflow default");
  }
});

test("the report says plainly when the risk was missed", async () => {
  const surprising = runsOf("a", 0, 12).map((run, at) => ({
    ...run,
    limits: { memoryBytes: 50 * GIB },
    usage: { peakMemoryBytes: (at === 11 ? 20 : 1) * GIB },
  }));
  for (const text of await reportsOn(save("surprising.jsonl", surprising)))
    expect(text).toMatch(
      /^Runcast would have reserved [^.]*\. It would have .* killed 1 \([\d.]+%\)\. That misses the 1% risk/,
    );
});

test.each([
  [
    "trace.txt",
    [
      "task_id\thash\tname\tstatus\texit\tsubmit\tduration\trealtime\tpeak_rss",
      "1\tab/123456\tALIGN (a)\tCOMPLETED\t0\t2026-03-01 10:00:00.000\t1m\t50s\t1 GB",
    ],
    ["execution_report.html", "memory, time and peak_rss to trace.fields"],
  ],
  [
    "jobs.txt",
    ["JobID|JobName|State|Elapsed", "1|sim|COMPLETED|00:10:00"],
    ["Timelimit, ReqMem and MaxRSS", "sacct --parsable2"],
  ],
])("for a %s without limits, the report names what to add", async (name, lines, remedies) => {
  writeFileSync(join(folder, name), lines.join("\n") + "\n");
  for (const text of await reportsOn(name)) for (const remedy of remedies) expect(text).toContain(remedy);
});

test("replay names a bad option before it writes anything", () => {
  const history = save("short.jsonl", runsOf("a", 0, 3));
  const refusalOf = (...options: string[]) => runcast("replay", history, "--limits", "never.jsonl", ...options).stderr;
  expect(refusalOf("--risk", "5")).toContain("--risk: expected a ratio");
  expect(refusalOf("--risk", "1%", "--goal", "least-waste")).toContain("cannot be used with");
  expect(refusalOf("--predictions", "./never.jsonl")).toContain("would overwrite the output of --predictions");
  expect(existsSync(join(folder, "never.jsonl"))).toBe(false);
});

test("replay will not write its predictions over the history", () => {
  const history = save("precious.jsonl", runsOf("a", 0, 3));
  expect(runcast("replay", history, "--predictions", history).stderr).toContain("would overwrite");
  expect(parseLines(readFileSync(join(folder, history), "utf8"))).toHaveLength(3);
});

test("predict answers each request line from a history, and names a bad one", () => {
  const history = save("history.jsonl", runsOf("align", 0, 40));
  const requests = save("requests.jsonl", [
    { id: "a", task: "align", inputs: { bytes: 5e7 } },
    { id: "b", task: "other" },
  ]);
  expect(parseLines(runcast("predict", "--history", history, "--requests", requests).stdout)).toMatchObject([
    { id: "a", basis: "model", seconds: expect.closeTo(60, -1) },
    { id: "b", basis: "none", seconds: null },
  ]);
  const withOption = runcast("predict", "align", "--with", "bytes=90000000", "--history", history);
  expect(JSON.parse(withOption.stdout).seconds).toBeCloseTo(100, -1);
  const bad = runcast(
    "predict",
    "--history",
    history,
    "--requests",
    save("bad.jsonl", [{ task: "align" }, { task: 7 }]),
  );
  expect([bad.status, bad.stdout]).toEqual([1, ""]);
  expect(bad.stderr).toContain("bad.jsonl, line 2: task:");
  expect(runcast("predict", "align", "--history", history, "--two-stage", "magic").stderr).toContain("--two-stage");
});
