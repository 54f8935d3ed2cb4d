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

test("it follows the system, lists the worst first, and shows names as text", async () => {
  await open("");
  await shows("No runs yet");
  await system.send([...runsOf(SCRIPT, 0, 40), ...runsOf("calm", 0, 8), ...runsOf("stuck", 0, 8)]);
  await system.settle();
  const start = { status: "running", inputs: { bytes: 5e7 } };
  await system.send([
    // Enough to raise the alarm, and too few to show that the error has come back.
    ...runsOf(SCRIPT, 40, 6, 3),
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
  expect(await page.getByRole("region", { name: /^Model v\d/ }).innerText()).toMatch(/Method.*trend.*lowest/s);

  const chart = page.getByRole("img", { name: "Predicted and actual times of 46 runs" });
  await chart.locator(".u-over").hover();
  await chart.filter({ hasText: /interval\d.* to \d.*Predicted\d.*Actual\d/ }).waitFor();
  await page.getByText("The same runs as a table").click();
  expect(await page.locator("details tbody tr").first().innerText()).toContain(`${SCRIPT}-45`);
});

test("running, overdue and rejected are listed", async () => {
  await open("running");
  await shows("2 running, 1 overdue");
  expect(await rows().first().innerText()).toMatch(/stuck.*<b>late<\/b>.*Overdue/s);
  await page.getByRole("link", { name: "Rejected" }).click();
  await shows(/^durationSeconds: /);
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
    Array.from({ length: 1_996 }, (_, n) => ({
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

test("going back returns to where the page was left, and a new page opens at its top", async () => {
  await system.send(
    Array.from({ length: 60 }, (_, n) => ({ id: `${n}`, workflow: "tall", task: `part ${n}`, durationSeconds: 1 })),
  );
  await open("?search=tall");
  const link = page.getByRole("link", { name: "part 40" });
  await link.scrollIntoViewIfNeeded();
  const scrolled = () => page.evaluate(() => scrollY);
  const left = await scrolled();
  expect(left).toBeGreaterThan(1_000);
  await link.click();
  await shows("No model yet");
  expect(await scrolled()).toBe(0);
  await page.goBack();
  await expect.poll(scrolled, { timeout: 20_000 }).toBe(left);
});

test("a phone shows every column that a wide window does", async () => {
  await system.send(runsOf("narrow", 0, 3));
  await open("?search=narrow");
  await page.setViewportSize({ width: 390, height: 800 });
  await rows().first().waitFor();
  expect(await rows().first().locator("td:visible").count()).toBe(await page.locator("thead th").count());
  const heading = await rows()
    .first()
    .locator("td")
    .last()
    .evaluate((cell) => getComputedStyle(cell, "::before").content);
  expect(heading).toBe('"Last run"');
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
