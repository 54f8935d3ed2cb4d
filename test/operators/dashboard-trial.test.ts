import type { Prediction } from "@runcast/contract";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { useDashboard } from "../support/dashboard.ts";
import { runsOf } from "../support/runs.ts";
import type { System } from "../support/system.ts";

const dashboard = useDashboard();
const { shows, open } = dashboard;
let system: System;
let page: Page;

beforeAll(async () => {
  ({ system, page } = dashboard);
  const samples = Array.from({ length: 40 }, (_, n) => {
    const sample = { workflow: "samples", run: `run-${n >> 2}`, subject: `sample-${n}` };
    const [atMs, seconds] = [Date.UTC(2024, 0, 1 + n), 4 ** (n % 4) * (10 + n / 10)];
    const at = (offsetMs: number) => new Date(atMs + offsetMs).toISOString();
    const map = { id: `map-${n}`, task: "map", parents: [`trim-${n}`], machine: { vcpus: 4 } };
    return [
      { ...sample, id: `trim-${n}`, task: "trim", startedAt: at(0), durationSeconds: seconds },
      { ...sample, ...map, startedAt: at(3_600_000), durationSeconds: 4 * seconds },
    ];
  });
  const fits = runsOf("fit", 0, 8).map((run, n) => ({ ...run, inputs: { batch_size: 5_000 - 100 * n } }));
  await system.send([...runsOf("calm", 0, 8), ...samples.flat(), ...fits]);
  await system.settle();
});

const field = (label: string) => page.getByLabel(label, { exact: true });

async function predictWith(label: string, value: string): Promise<void> {
  await field(label).fill(value);
  await page.getByRole("button", { name: "Predict" }).click();
}

async function answerTo(action: () => Promise<unknown>): Promise<Prediction> {
  const asked = page.waitForResponse("**/dashboard/predict");
  await action();
  return (await asked).json();
}

test("the form gives the API's prediction, marks it once it is stale, and explains warnings and refusals", async () => {
  await open("predict");
  await page.getByLabel("Task type").selectOption({ label: "default / calm" });
  await page.reload();
  await predictWith("bytes", "30 MB");
  const { seconds } = await system.post<{ seconds: number }>("/v1/predict", { task: "calm", inputs: { bytes: 3e7 } });
  expect(Number.parseFloat(await page.locator(".answer .value").innerText())).toBeCloseTo(seconds, 0);
  await field("bytes").fill("2 TB");
  await shows("Out of date");
  await page.keyboard.press("Enter");
  await shows(/^This is outside what the runs have covered.*“bytes”.*MB/);
  expect(await page.getByText("Out of date").count()).toBe(0);
  await predictWith("vCPUs", "-1");
  await shows(/^“vCPUs”: /);
  await predictWith("bytes", "2 buckets");
  await shows("bytes: expected a size, such as 2 GB");
});

test("it names the latest run's upstream tasks, and drops them for another subject, with a word", async () => {
  const request = { workflow: "samples", task: "map", run: "run-9", machine: { vcpus: 4 } };
  await open("predict?workflow=samples&task=map");
  expect(await field("Upstream ids, one a line").inputValue()).toBe("trim-39");
  const large = await answerTo(() => page.getByRole("button", { name: "Predict" }).click());
  expect(large).toEqual(await system.post("/v1/predict", { ...request, subject: "sample-39", parents: ["trim-39"] }));

  const small = await answerTo(() => predictWith("Subject", "sample-36"));
  expect(small).toEqual(await system.post("/v1/predict", { ...request, subject: "sample-36" }));
  expect(large.seconds).toBeGreaterThan(20 * small.seconds!);
  await shows("This task's runs name their upstream ids");
  expect(await page.getByText("run of this workflow").count()).toBe(0);
});

test("an unknown subject, an unknown upstream id and a far larger machine each draw a warning", async () => {
  await open("predict?workflow=samples&task=map");
  await field("Subject").fill("smaple-3");
  await field("Upstream ids, one a line").fill("trim-3\ntrim-99");
  await predictWith("vCPUs", "512");
  await shows("had the subject “smaple-3”");
  await shows("has the id “trim-99”,");
  await page.locator(".notice.warning", { hasText: "“vCPUs”" }).waitFor();
});

test("an input that is no size is not shown in bytes, and warnings use the form's names", async () => {
  await open("predict?workflow=default&task=fit");
  await predictWith("batch_size", "500000");
  await shows(/“batch_size”.*5,000/);
  expect(await page.locator("form").innerText()).not.toMatch(/kB|inputs\./);
});

test("its values are in the address, and are answered when that is opened", async () => {
  await open("task?workflow=default&task=calm");
  const first = await answerTo(() => predictWith("bytes", "30 MB"));
  const address = page.url();
  await page.goto("about:blank");
  expect(await answerTo(() => page.goto(address))).toEqual(first);
  expect(await field("bytes").inputValue()).toBe("30 MB");
});

test("a new task type does not take the place of the one being tried", async () => {
  await open("predict");
  await field("bytes").fill("42 MB");
  await system.send({ id: "1", workflow: "aaa", task: "earlier in the list", durationSeconds: 1 });
  await page.getByRole("option", { name: "earlier in the list" }).waitFor({ state: "attached" });
  expect(await page.locator("select option:checked").innerText()).toBe("default / calm");
  expect(await field("bytes").inputValue()).toBe("42 MB");
});

test("an unknown task in the address is named, and opens no other", async () => {
  await open("predict?workflow=default&task=clam");
  await shows("has no task type “clam”");
  expect(await page.locator("form").count()).toBe(0);
});
