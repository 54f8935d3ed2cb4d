import { exec } from "node:child_process";
import { promisify } from "node:util";
import { KEYS } from "@runcast/store";
import { Queue } from "bullmq";
import { expect, test } from "vitest";
import { useDashboard } from "../support/dashboard.ts";
import { runsOf, scatter } from "../support/runs.ts";
import { RUNCAST, withRedis } from "../support/system.ts";

const dashboard = useDashboard();
const { shows, open } = dashboard;

/** A few at a time, as live runs come, so that models are trained in between. */
async function play(events: object[]): Promise<void> {
  for (let from = 0; from < events.length; from += 4) {
    await dashboard.system.send(events.slice(from, from + 4));
    await dashboard.system.settle();
  }
}

/** Nearly constant, which is where rolling RAE misleads most. */
const steadyRuns = (task: string, from: number, count: number, slowdown = 1) =>
  runsOf(task, from, count).map((run, at) => ({
    ...run,
    inputs: undefined,
    durationSeconds: slowdown * (97 + 6 * scatter(from + at)),
    limits: { seconds: 3_600, memoryBytes: 8e9 },
    usage: { peakMemoryBytes: 1e9 },
  }));

async function headlineOf(task: string): Promise<{ health: string; error: number }> {
  await open(`task?task=${task}`);
  const error = await dashboard.page.locator(".tile", { hasText: "off by" }).locator(".value").innerText();
  return { health: await dashboard.page.locator(".heading .badge").innerText(), error: Number.parseFloat(error) };
}

test("a slowdown reads as good, then worse by a stated factor, then recovered", async () => {
  await play(steadyRuns("align", 0, 60));
  const before = await headlineOf("align");
  expect(before.health).toBe("Steady");
  expect(before.error).toBeLessThan(3);
  await open("");
  await shows(/predictions are off by [12](\.\d)?% of the duration. “Same as last time” would be off by [12]/);

  await play(steadyRuns("align", 60, 8, 3));
  const during = await headlineOf("align");
  expect(during.health).toBe("Drifting");
  expect(during.error).toBeGreaterThan(5 * before.error);
  await shows(/Its runs became (2\.9|3\.0|3\.1) times slower on .* have not caught up/);

  await play(steadyRuns("align", 68, 42, 3));
  const after = await headlineOf("align");
  expect(after.health).toBe("Steady");
  expect(after.error).toBeLessThan(3);
  await shows(/times slower on .* Predictions recovered on/);
  await open("");
  await shows(/times slower, recovered/);
});

test("a run of timeouts is a warning", async () => {
  const timeout = { status: "failed", endReason: "timeout", durationSeconds: 3_600 };
  await dashboard.system.send([
    ...steadyRuns("call", 0, 30),
    ...steadyRuns("call", 30, 40).map((run) => ({ ...run, ...timeout })),
  ]);
  await dashboard.system.settle();
  expect((await headlineOf("call")).health).toBe("Being killed");
  await shows(/Its runs are being killed: of the latest \d+, \d+ timed out/);
});

test("an imported history is provisional until it is scored, and its measure is told from replay's", async () => {
  const { system, page } = dashboard;
  await withRedis(system.redis, async (connection) => {
    const training = new Queue("training", { connection, prefix: KEYS.queuePrefix });
    await training.pause();
    try {
      await system.send(runsOf("imported", 0, 300).map((run) => ({ ...run, imported: true })));
      await open("");
      await shows("These figures are provisional");
      await page
        .getByRole("row", { name: /imported.*provisional/ })
        .getByRole("link")
        .click();
      await page.getByRole("heading", { name: "imported" }).waitFor();
      await shows("These figures are provisional");
    } finally {
      await training.resume();
    }
  });
  await system.settle();
  expect((await headlineOf("imported")).error).toBeLessThan(5);
  expect(await page.getByText("provisional").count()).toBe(0);
  await open("");
  await page.getByText("gives another figure").click();
  await shows(/“Off by” is the total error over the total duration.*Replay gives RAE/);
});

test("a late task is named with its run and subject, and one that never ends stays listed", async () => {
  const startedAgo = (hours: number) => ({
    task: "align",
    status: "running",
    startedAt: new Date(Date.now() - hours * 3_600_000).toISOString(),
  });
  await dashboard.system.send([
    { ...startedAgo(72), id: "silent" },
    { ...startedAgo(2), id: "late", run: "nightly-7", subject: "liver" },
  ]);
  await dashboard.system.settle();
  await open("running");
  const rowOf = (name: string) => dashboard.page.getByRole("row", { name }).innerText();
  expect(await rowOf("liver")).toMatch(/liver in run nightly-7.*Overdue\s+1\sh\s5\d\smin late/s);
  expect(await rowOf("silent")).toMatch(/Lost\s+3\sd late/);
});

const startedAt = (hoursAgo: number) => new Date(Date.now() - hoursAgo * 3_600_000).toISOString();

test("the command that the page prints closes lost tasks in any workflow", async () => {
  const { system, page } = dashboard;
  const workflow = "-Ann's $HOME";
  const lost = { id: "lost", task: "sort", status: "running", startedAt: startedAt(72) };
  await system.send([...steadyRuns("sort", 0, 8), lost].map((event) => ({ ...event, workflow })));
  await open("running");
  await shows(/\d lost/);
  for (const command of await page.locator(".notice code").allInnerTexts()) {
    const line = command.replace("runcast", `"${process.execPath}" "${RUNCAST}"`);
    await promisify(exec)(line, { env: { ...process.env, RUNCAST_DATA_DIR: system.dataDir } });
  }
  expect(await system.rpc("overruns", {})).toMatchObject({ lost: 0 });
});

test("a task type that is running for the first time has a page", async () => {
  await dashboard.system.send({ id: "first", task: "newcomer", status: "running" });
  await open("running");
  await dashboard.page.getByRole("link", { name: "newcomer" }).click();
  await shows("No run has succeeded yet");
  await shows("1 running, 0 overdue");
});

test("every overdue task can be reached, past the first 200", async () => {
  const { system, page } = dashboard;
  const late = (n: number) => ({
    id: `piece-${n}`,
    task: "split",
    status: "running",
    startedAt: startedAt(2 - n / 1_000),
  });
  await system.send([...steadyRuns("split", 0, 8), ...Array.from({ length: 230 }, (_, n) => late(n))]);
  await open("running");
  for (const first of [1, 101]) {
    await shows(new RegExp(`^${first} to \\d+ of 23\\d`));
    await page.getByRole("button", { name: "Next" }).click();
  }
  await page.reload();
  await page.getByRole("row", { name: /piece-229.*Overdue/ }).waitFor();
});
