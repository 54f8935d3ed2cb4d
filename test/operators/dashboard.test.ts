import { execFileSync } from "node:child_process";
import { issuePass } from "@runcast/dashboard";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { launchChromium } from "../../infra/local/chromium.ts";
import { runsOf } from "../support/runs.ts";
import { RUNCAST, type System, startUp } from "../support/system.ts";

const SCRIPT = "<script>";
const MARKUP = '<img src=x onerror="alert(1)">&workflow=#/';

let system: System;
let browser: Browser;
let page: Page;
/** Errors, breaches of the content security policy, dialogs, and requests to any other host. */
const faults: string[] = [];

beforeAll(async () => {
  [system, browser] = await Promise.all([startUp(), launchChromium()]);
  page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load")) faults.push(message.text());
  });
  page.on("request", (request) => request.url().startsWith(system.http) || faults.push(request.url()));
});
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(() => Promise.all([browser.close(), system.stop()]));

const printedLink = () => /Dashboard: (\S+)/.exec(system.process.output)![1]!;
const shows = (text: string | RegExp) => page.getByText(text).first().waitFor();
const rows = () => page.locator("tbody tr");
async function open(route: string): Promise<void> {
  await page.goto("about:blank");
  await page.goto(`${system.http}/#/${route}`);
}

test("the printed link opens an empty dashboard that says what to do, and leaves no secret in the address", async () => {
  const response = await page.goto(printedLink());
  await shows("No runs yet");
  expect(page.url()).toBe(`${system.http}/`);
  expect(system.process.output).not.toContain(system.token);
  expect(await page.evaluate("document.cookie")).toBe("");
  expect(response!.headers()).toMatchObject({
    "referrer-policy": "no-referrer",
    "content-security-policy": expect.stringContaining("default-src 'none'"),
  });
  await page.getByRole("link", { name: "Try a prediction" }).click();
  await shows("Nothing to predict yet");
});

test("it takes the token, a link or a session, and a session opens nothing else", async () => {
  const statusOf = async (path: string, init?: RequestInit) =>
    (await fetch(system.http + path, { redirect: "manual", ...init })).status;
  for (const path of ["/", "/dashboard/main.js", "/dashboard/overview"]) expect(await statusOf(path)).toBe(401);
  expect(await statusOf("/", { headers: { authorization: `Basic ${btoa(`:${system.token}`)}` } })).toBe(200);
  expect(await statusOf(`/open?pass=${issuePass("link", system.token, Date.now() - 3_700_000)}`)).toBe(403);
  const fresh = execFileSync(process.execPath, [RUNCAST, "dashboard", "--data", system.dataDir], { encoding: "utf8" });
  expect(await statusOf(fresh.trim().slice(system.http.length))).toBe(303);

  const [cookie] = await page.context().cookies();
  const headers = { cookie: `${cookie!.name}=${cookie!.value}` };
  expect(await statusOf("/dashboard/overview", { headers })).toBe(200);
  expect(await statusOf("/v1/export", { headers })).toBe(401);
  for (const path of ["/v1/events", "/v1/forget"]) expect(await statusOf(path, { method: "POST", headers })).toBe(401);
});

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
  await page.getByRole("img", { name: /Rolling RAE, with [1-9] drifts? and [2-9] model changes/ }).waitFor();
  await shows("retrained after drift");
  expect(await page.getByRole("region", { name: /^Model v\d/ }).innerText()).toMatch(/Held-out RAE.*trend.*\d%/s);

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

test("the form gives the API's prediction, its warnings and its refusals", async () => {
  await open("predict");
  await page.getByLabel("Task type").selectOption({ label: "default / calm" });
  const ask = async (label: string, value: string) => {
    await page.getByLabel(label, { exact: true }).fill(value);
    await page.keyboard.press("Enter");
  };
  await ask("bytes", "30000000");
  const { seconds } = await system.post<{ seconds: number }>("/v1/predict", { task: "calm", inputs: { bytes: 3e7 } });
  expect(Number.parseFloat(await page.locator(".answer .value").innerText())).toBeCloseTo(seconds, 0);
  await ask("bytes", "1e12");
  await shows(/^input-out-of-range/);
  await ask("vCPUs", "-1");
  await shows(/^machine\.vcpus: /);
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
    Array.from({ length: 1_996 }, (_, n) => ({ id: `${n}`, workflow: "wide", task: `step ${n}`, durationSeconds: n })),
  );
  await system.settle();
  await open("");
  await shows("1 to 50 of 2,000");
  expect(await rows().count()).toBe(50);
  await page.getByRole("button", { name: "Next" }).press("Enter");
  await shows("51 to 100 of 2,000");

  await page.keyboard.press("/");
  await page.keyboard.type("WIDE 1995");
  await shows("1 to 1 of 1");
  // Past the two filters and the order.
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.locator("h1:focus", { hasText: "step 1995" }).waitFor();
  await page.goBack();
  await shows("1 to 1 of 1");
});

test("it follows the dark scheme, and fits a phone", async () => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 360, height: 740 });
  for (const route of ["", "running", `task?task=${encodeURIComponent(SCRIPT)}`]) {
    await open(route);
    await page.locator(".card").first().waitFor();
    expect(await page.evaluate("document.documentElement.scrollWidth"), route).toBe(360);
  }
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(14, 17, 22)");
});

test("it says so when Runcast is gone", async () => {
  await system.process.end();
  await shows("Runcast does not answer. What is shown may be out of date.");
});
