import { beforeAll, expect, test } from "vitest";
import { useDashboard } from "../support/dashboard.ts";
import { decidedRun, GIB, OWN_LIMITS } from "../support/decisions.ts";
import { runsOf } from "../support/runs.ts";

const MARKUP = '<img src=x onerror="alert(1)">&run=#/';

const dashboard = useDashboard();
const { shows, open } = dashboard;
const textOf = (name: string) => dashboard.page.getByRole("region", { name, exact: true }).innerText();

beforeAll(async () => {
  const { system } = dashboard;
  const rnaseq = { workflow: "rnaseq", run: "batch-7" };
  const resized = decidedRun("cluster/71@1", { ...rnaseq, task: "sort" });
  await system.post("/v1/resizes", [resized]);
  await system.send([
    resized,
    decidedRun("align-1", rnaseq),
    decidedRun("align-2", { ...rnaseq, status: "failed", endReason: "memory", durationSeconds: 1_800 }),
    decidedRun(
      "old",
      { workflow: "chipseq", inputs: { user: MARKUP }, finishedAt: "2024-01-01T00:00:00Z" },
      "log-only",
    ),
    // These never asked, and some state no limits.
    ...runsOf("align", 0, 30).map((run, n) => ({
      ...run,
      workflow: "rnaseq",
      id: `plain-${n}`,
      limits: n % 2 ? OWN_LIMITS : undefined,
    })),
  ]);
  await system.post("/v1/rail", { mode: "log-only", floorMemoryBytes: 2 * GIB });
  await system.post("/v1/rail", { workflow: "rnaseq", task: MARKUP, mode: "on", largestCut: 0.9 });
  await system.settle();
});

test("the savings card counts only tasks that asked, and keeps log-only apart", async () => {
  await open("");
  await shows(/3 of 3 attempts, reserving 84% less memory \(10 GiB-hours instead of 64\).*killed 1 attempt/);
  await shows(/^Log-only: advice would have .*88% less memory/);
  await open("task?workflow=rnaseq&task=sort");
  await shows(/1 of 1 attempt, reserving 88% less memory/);
  await dashboard.page.getByRole("link", { name: "See the decisions" }).click();
  await shows("cluster/71@1");
  expect(await textOf("The record")).not.toContain("align");
});

test("a decision shows its limits, its reason, its resizes and its end", async () => {
  const { page } = dashboard;
  await open("decisions");
  const row = page.getByRole("row", { name: "cluster/71@1" });
  await row.getByText("Why").click();
  expect(await row.innerText()).toMatch(
    /Like runs used.*Resized to 2 h, 4 GiB.*On\s+10 h, 32 GiB\s+2 h, 4 GiB\s+2 h, 4 GiB\s+1 h, 3 GiB\s+succeeded/s,
  );
  await page.getByRole("combobox", { name: "Show" }).selectOption("Killed by advice");
  await page.reload();
  await page.getByRole("row", { name: /align-2.*out of memory Killed by advice/ }).waitFor();
  expect(await textOf("The record")).not.toContain("align-1");
});

test("savings are grouped and cut to a period, and a group leads to its decisions", async () => {
  const { page } = dashboard;
  await open("decisions");
  await page.getByLabel("Group by").selectOption("User");
  await page.getByRole("link", { name: MARKUP }).click();
  await page.getByRole("row", { name: /old.*Log-only/ }).waitFor();
  expect(await textOf("The record")).not.toContain("align-1");
  expect(await textOf("Made")).toMatch(/ann\s+3\s+64\s+10\s+84% less\s+70% less\s+1\s+2/);
  expect(await textOf("Would have been made (log-only)")).toContain(MARKUP);
  await page.getByLabel("Period").selectOption("Last 7 days");
  await expect.poll(() => textOf("Savings"), { timeout: 20_000 }).toMatch(/^(?!.*log-only).*\nann/is);
});

test("the guard rails are listed, a stop is shown on the overview too, and all is legible", async () => {
  await open("decisions");
  expect(await textOf("Guard rails")).toMatch(
    /Everything\s+Log-only\s+–\s+2 GiB.*onerror.*in rnaseq\s+On\s+–\s+–\s+90%/s,
  );
  await dashboard.system.post("/v1/switch", { stopped: true });
  await open("");
  await shows("All advice is switched off");
  await dashboard.page.getByRole("link", { name: "Decisions", exact: true }).click();
  await shows("None of them counts");
  await shows("align-2");
  await shows("Idle cores");
  await dashboard.expectLegible();
});
