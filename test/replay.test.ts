import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { runsOf } from "./support/runs.ts";
import { RUNCAST, temporaryFolder } from "./support/system.ts";

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

const runcast = (...args: string[]) =>
  spawnSync(process.execPath, [RUNCAST, ...args], { cwd: folder, encoding: "utf8" });
const parseLines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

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
