import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { launchChromium } from "../infra/local/chromium.ts";
import { illegibleText } from "./support/legibility.ts";

const CLI = resolve("dist/runcast.js");
const QUICK = ["--folds", "3", "--learners", "m5p"];

const cwd = mkdtempSync(join(tmpdir(), "runcast-studies-"));
afterAll(() => rmSync(cwd, { recursive: true }));

function runcast(...args: string[]) {
  return spawnSync(process.execPath, [CLI, ...args], { cwd, encoding: "utf8", env: { ...process.env, TMPDIR: cwd } });
}

const jsonLines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const write = (name: string, lines: string[]) => writeFileSync(join(cwd, name), `${lines.join("\n")}\n`);

const MARKUP = '</svg></style><img src="x" onerror="alert(1)">';

write("data.csv", ["size,colour,class", ...Array.from({ length: 200 }, (_, at) => `${at},c${at % 3},k${at % 2}`)]);
write(
  "history.jsonl",
  Array.from({ length: 120 }, (_, at) => {
    const rows = 20 + ((at * 37) % 300);
    const provider = at % 4 < 2 ? "__proto__" : MARKUP;
    const event = { id: `${at}`, task: at % 2 ? "sort" : MARKUP, durationSeconds: rows / 10, machine: { provider } };
    return JSON.stringify({ ...event, inputs: { rows, [MARKUP]: at % 7 }, usage: { cpuSeconds: rows / 11 } });
  }),
);

describe.each([
  ["evaluate", ["--studies", "accuracy,profile,contributions", "--hide", "provider", "--repeats", "1"], "Two stages"],
  [
    "predictability",
    ["--complexity", "N*log(N)", "--features", `${MARKUP.slice(0, 10)}*`],
    "sort is predictable from rows",
  ],
])("%s", (command, options, phrase) => {
  const study = (...more: string[]) => runcast(command, "history.jsonl", ...QUICK, ...options, ...more);

  test("gives the same for any number of threads, as text and as JSON", () => {
    const text = study("--threads", "1", "--report", "one.html");
    const json = study("--threads", "3", "--report", "three.html", "--json");
    expect(text.stdout).toContain(phrase);
    expect(JSON.parse(json.stdout).tasks).toHaveLength(2);
    expect(readFileSync(join(cwd, "three.html"), "utf8")).toBe(readFileSync(join(cwd, "one.html"), "utf8"));
  });

  test("its page draws plots, fetches nothing, and shows names as text", async () => {
    const browser = await launchChromium();
    try {
      const page = await browser.newPage();
      const requests: string[] = [];
      page.on("request", (request) => requests.push(request.url()));
      await page.goto(`file://${join(cwd, "one.html")}`);
      expect(requests).toHaveLength(1);
      expect(await page.locator("img, script").count()).toBe(0);
      expect(await page.getByRole("cell", { name: MARKUP }).count()).toBeGreaterThan(0);
      expect(await page.locator('svg.plot [aria-label="rect"] rect').count()).toBeGreaterThan(1);
    } finally {
      await browser.close();
    }
  });

  test("will not write its page over a history", () => {
    expect(study("--report", "history.jsonl")).toMatchObject({ status: 1, stderr: expect.stringContaining(".html") });
  });
});

describe("long names that differ only in the middle", () => {
  const names = ["FILTER_BAM", "MARK_DUPLICATES", "ALIGN_BWA"].map(
    (step) => `NFCORE_CHIPSEQ:CHIPSEQ:${step}:BAM_SORT_SAMTOOLS:BAM_STATS_SAMTOOLS:SAMTOOLS_FLAGSTAT`,
  );
  const events = Array.from({ length: 120 }, (_, at) => {
    const bytes = 1e6 * (20 + ((at * 37) % 300));
    const usage = { cpuSeconds: bytes / 1e6, peakMemoryBytes: 1e3 * bytes, readBytes: bytes, writeBytes: bytes };
    return { id: `${at}`, task: names[at % 3], durationSeconds: bytes / 1e6 + (at % 7), inputs: { bytes }, usage };
  });
  write(
    "long.jsonl",
    events.map((event) => JSON.stringify(event)),
  );

  test.each(["evaluate", "predictability"])("%s keeps them whole and legible everywhere", async (command) => {
    const learners = "linear,knn,m5p,rep-tree,bagged-m5p";
    const { stdout } = runcast(command, "long.jsonl", "--folds", "2", "--learners", learners, "--report", "long.html");
    expect(stdout).toContain(`Command: runcast ${command} long.jsonl --folds 2 --learners`);
    expect(Math.max(...stdout.split("\n").map((line) => line.length))).toBeLessThanOrEqual(120);

    const browser = await launchChromium();
    try {
      const page = await browser.newPage();
      await page.goto(`file://${join(cwd, "long.html")}`);
      for (const [width, media, colorScheme] of [
        [1200, "screen", "light"],
        [390, "screen", "dark"],
        [700, "print", "dark"],
      ] as const) {
        await page.setViewportSize({ width, height: 800 });
        await page.emulateMedia({ media, colorScheme });
        expect(await illegibleText(page), `${width} px, ${media}`).toEqual([]);
        const labels = await page.locator("svg:visible text").allTextContents();
        if (command === "evaluate") expect(labels).toEqual(expect.arrayContaining(names));
        else expect(labels).not.toContain("");
      }
    } finally {
      await browser.close();
    }
  });
});

test("predictability times the extractors on a data set", () => {
  const args = ["history.jsonl", "--only", "sort", "--dataset", "data.csv", "--json", ...QUICK];
  const [{ grid }] = JSON.parse(runcast("predictability", ...args).stdout).tasks;
  expect(grid[0].extraction.rows).toBe(200);
  expect(grid[0].extraction.shareOfRunTime).toBeCloseTo((grid[0].extraction.seconds / 200) * 10);
});

describe("a data set's features", () => {
  test("reach the event of a run", () => {
    runcast("run", "--task", "t", "--dataset", "data.csv", "--out", "run.jsonl", "--", "true");
    const [{ inputs }] = jsonLines(readFileSync(join(cwd, "run.jsonl"), "utf8"));
    expect(inputs).toMatchObject({ rows: 200, numericColumns: 1, categoricalColumns: 2, "has.colour": 1 });
  });

  test("do not keep a command from running when they cannot be read", () => {
    const result = runcast("run", "--task", "t", "--dataset", "none.csv", "--out", "other.jsonl", "--", "echo", "ran");
    expect(result).toMatchObject({
      status: 0,
      stdout: "ran\n",
      stderr: expect.stringContaining("none.csv: no such file"),
    });
  });

  test("reach a prediction", () => {
    const { stdout } = runcast("predict", "sort", "--dataset", "data.csv", "--history", "history.jsonl");
    expect(Math.abs(JSON.parse(stdout).seconds - 20)).toBeLessThan(2);
  });
});

describe("build-history", () => {
  const build = (...command: string[]) =>
    runcast("build-history", "data.csv", "--task", "t", "--runs", "2", "--", ...command);

  test("describes the very samples that the command was given, and leaves none behind", () => {
    const events = jsonLines(build("sh", "-c", "wc -l < {} | tee -a lines.txt").stdout);
    const lines = jsonLines(readFileSync(join(cwd, "lines.txt"), "utf8"));
    expect(events.map(({ inputs }) => inputs.rows + 1)).toEqual(lines);
    expect(events).toMatchObject([{ status: "succeeded" }, { status: "succeeded" }]);
    expect(readdirSync(cwd).filter((name) => name.startsWith("runcast-samples"))).toEqual([]);
  });

  test.each([
    [["cat"], "must have {}"],
    [["no-such-program", "{}"], "command not found"],
    [["sh", "-c", "echo bad input >&2; exit 3", "{}"], "failed on 2 samples in a row\nbad input"],
  ])("stops with the cause for %j", (command, message) => {
    expect(build(...command)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  });
});
