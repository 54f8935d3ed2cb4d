import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { useDashboard } from "../support/dashboard.ts";
import { runsOf } from "../support/runs.ts";
import type { System } from "../support/system.ts";

const SCRIPT = "<script>";
const MARKUP = '<img src=x onerror="alert(1)">&workflow=#/';

const dashboard = useDashboard();
const { shows, open } = dashboard;
let system: System;
let page: Page;
beforeAll(() => void ({ system, page } = dashboard));

const rows = () => page.locator("tbody tr");
async function predictWith(label: string, value: string): Promise<void> {
  await page.getByLabel(label, { exact: true }).fill(value);
  await page.keyboard.press("Enter");
}

test("it follows the system, lists the worst first, and shows names as text", async () => {
  await open("");
  await shows("No runs yet");
  await system.send([...runsOf(SCRIPT, 0, 40), ...runsOf("calm", 0, 8), ...runsOf("stuck", 0, 8)]);
  await system.settle();
  const start = { status: "running", inputs: { bytes: 5e7 } };
  await system.send([
    ...runsOf(SCRIPT, 40, 12, 3),
    { id: "1", workflow: "__proto__", task: MARKUP, durationSeconds: 0 },
    { ...start, id: "on-time", task: "calm" },
    { ...start, id: "<b>late</b>", task: "stuck", startedAt: new Date(Date.now() - 3_600_000).toISOString() },
    { id: "bad", task: "calm", durationSeconds: -1 },
  ]);
  await system.settle();
  await expect
    .poll(() => page.locator("tbody .badge").allInnerTexts(), { timeout: 60_000 })
    .toEqual(["Drifting", "Overdue", "Learning", "Steady"]);
  expect(await rows().locator("a").allInnerTexts()).toEqual([SCRIPT, "stuck", MARKUP, "calm"]);

  await page.getByRole("link", { name: MARKUP }).click();
  await shows("No model yet");
  expect(await page.locator("h1").innerText()).toBe(MARKUP);
});

test("a task type's page has its charts, its marks, and why this model", async () => {
  await open("");
  await page.getByRole("link", { name: SCRIPT }).click();
  await page.getByRole("img", { name: /Error over time, with [1-9] drifts? and [2-9] model changes/ }).waitFor();
  await shows("retrained after drift");
  expect(await page.getByRole("region", { name: /^Model v\d/ }).innerText()).toMatch(/Candidate.*trend.*lowest/s);

  const chart = page.getByRole("img", { name: "Predicted and actual times of 52 runs" });
  await chart.locator(".u-over").hover();
  await chart.filter({ hasText: /interval\d.* to \d.*Predicted\d.*Actual\d/ }).waitFor();
  await page.getByText("The same runs as a table").click();
  expect(await page.locator("details tbody tr").first().innerText()).toContain(`${SCRIPT}-51`);
});

test("running, overdue and rejected are listed", async () => {
  await open("running");
  await shows("2 running, 1 overdue");
  expect(await rows().first().innerText()).toMatch(/stuck.*<b>late<\/b>.*Overdue/s);
  await page.getByRole("link", { name: "Rejected" }).click();
  await shows(/^durationSeconds: /);
});

test("the form gives the API's prediction, marks it once it is stale, and explains warnings and refusals", async () => {
  await open("predict");
  await page.getByLabel("Task type").selectOption({ label: "default / calm" });
  await page.reload();
  await predictWith("bytes", "30 MB");
  const { seconds } = await system.post<{ seconds: number }>("/v1/predict", { task: "calm", inputs: { bytes: 3e7 } });
  expect(Number.parseFloat(await page.locator(".answer .value").innerText())).toBeCloseTo(seconds, 0);
  await page.getByLabel("bytes").fill("2 TB");
  await shows("Out of date");
  await page.keyboard.press("Enter");
  await shows(/^This is outside what the runs have covered.*MB to .*MB/);
  expect(await page.getByText("Out of date").count()).toBe(0);
  await predictWith("vCPUs", "-1");
  await shows(/^machine\.vcpus: /);
  await predictWith("bytes", "2 buckets");
  await shows("bytes: expected a size, such as 2 GB");
});

test("the form tells a run's small sample from its large one, as a scheduler is told", async () => {
  const events = Array.from({ length: 40 }, (_, n) => {
    const sample = { workflow: "samples", run: `run-${n >> 2}`, subject: `sample-${n}` };
    const [atMs, seconds] = [Date.UTC(2024, 0, 1 + n), 4 ** (n % 4) * (10 + n / 10)];
    const at = (offsetMs: number) => new Date(atMs + offsetMs).toISOString();
    return [
      { ...sample, id: `trim-${n}`, task: "trim", startedAt: at(0), durationSeconds: seconds },
      { ...sample, id: `map-${n}`, task: "map", startedAt: at(3_600_000), durationSeconds: 4 * seconds },
    ];
  });
  await system.send(events.flat());
  await system.settle();
  await open("predict?workflow=samples&task=map");
  const answers = [];
  for (const subject of ["sample-36", "sample-39"]) {
    const asked = page.waitForResponse("**/dashboard/predict");
    await predictWith("Subject", subject);
    const shown = await (await asked).json();
    expect(shown).toEqual(
      await system.post("/v1/predict", { workflow: "samples", task: "map", run: "run-9", subject }),
    );
    answers.push(shown.seconds);
  }
  expect(answers[1]).toBeGreaterThan(20 * answers[0]);
});

test("a rollback and a forgotten task type are explained", async () => {
  await system.post("/v1/rollback", { task: SCRIPT });
  await open(`task?task=${encodeURIComponent(SCRIPT)}`);
  await shows(/Rolled back to v\d/);
  await open("task?task=gone");
  await shows("No such task type");
});

test("2,000 task types are paged, and one is reached by keyboard alone", async () => {
  await system.send(
    Array.from({ length: 1_994 }, (_, n) => ({
      id: `${n}`,
      workflow: `wide-${n % 20}`,
      task: `step ${n}`,
      durationSeconds: n,
    })),
  );
  await system.settle();
  await open("");
  await shows("1 to 50 of 2,000");
  expect(await rows().count()).toBe(50);
  await page.getByRole("button", { name: "Next" }).press("Enter");
  await shows("51 to 100 of 2,000");
  await page.getByLabel("Sort by").selectOption("Name");

  await page.keyboard.press("/");
  await page.keyboard.type("WIDE-13 1993");
  await shows("1 to 1 of 1");
  // Past the two filters and the order.
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.locator("h1:focus", { hasText: "step 1993" }).waitFor();
  await page.goBack();
  await shows("1 to 1 of 1");
  await page.reload();
  await shows("1 to 1 of 1");
  expect(await page.getByLabel("Sort by").inputValue()).toBe("Name");
});

test("every page is legible with long names, on a phone, in the dark and in print", async () => {
  const long = { workflow: "W".repeat(120), task: "NFCORE_CHIPSEQ:CHIPSEQ:BAM_STATS_SAMTOOLS:".repeat(4) };
  const late = { id: "x".repeat(150), status: "running", startedAt: new Date(Date.now() - 3_600_000).toISOString() };
  const events = [...runsOf("long", 0, 20), late];
  await system.send(events.map((event) => ({ ...event, ...long, subject: "s".repeat(90), run: "r".repeat(90) })));
  await system.settle();
  const query = String(new URLSearchParams(long));
  for (const route of ["?search=CHIPSEQ", "running", `task?${query}`, `predict?${query}`]) {
    await open(route);
    await page.locator(".card").first().waitFor();
    await dashboard.expectLegible();
  }
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(14, 17, 22)");
});
