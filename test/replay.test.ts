import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../infra/local/chromium.ts";
import { parseLines } from "./support/cli.ts";
import { illegibleText } from "./support/legibility.ts";
import { runsOf } from "./support/runs.ts";
import { RUNCAST, temporaryFolder } from "./support/system.ts";

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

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
    inputs: { ...run.inputs, cpus: 8 },
    limits: { seconds: 7_200, memoryBytes: 10 * GIB },
    usage: { peakMemoryBytes: GIB, cpuSeconds: run.durationSeconds },
  })),
);

test("the savings are those of the limits that replay writes", () => {
  const { stdout } = runcast("replay", save("wasteful.jsonl", wasteful), "--limits", "limits.jsonl", "--json");
  const advice = new Map(parseLines(readFileSync(join(folder, "limits.jsonl"), "utf8")).map((line) => [line.id, line]));
  expect(advice.size).toBe(120);
  expect(advice.get(wasteful[0]!.id)).toEqual({ id: wasteful[0]!.id, seconds: null, memoryBytes: null });
  const byteSeconds = (bytesOf: (id: string) => number) =>
    wasteful.reduce((total, { id, durationSeconds }) => total + bytesOf(id) * durationSeconds!, 0);
  const { total, idleCores } = JSON.parse(stdout).savings;
  expect(total.memoryBytes.used / byteSeconds(() => GIB)).toBeCloseTo(1, 9);
  expect(total.memoryBytes.own.reserved / total.memoryBytes.used).toBeCloseTo(10, 9);
  expect(total.memoryBytes.runcast.reserved / byteSeconds((id) => advice.get(id).memoryBytes ?? 10 * GIB)).toBeCloseTo(
    1,
    9,
  );
  expect(total.memoryBytes.runcast.reserved).toBeLessThan(total.memoryBytes.own.reserved / 2);
  expect(idleCores).toMatchObject([{ requestedCores: 8, enoughCores: 1 }, { runs: 60 }]);
});

test("the page needs nothing else, keeps names as text, and is legible on a phone and in the dark", async () => {
  const { stdout } = runcast("replay", save("wasteful.jsonl", wasteful), "--report", "savings.html", "--risk", "5%");
  expect(stdout).toMatch(/Memory: Runcast would have reserved .* less than your limits/);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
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
