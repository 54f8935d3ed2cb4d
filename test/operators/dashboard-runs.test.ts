import { expect, test } from "vitest";
import { PIPELINE } from "../../packages/planning/test/pipeline.ts";
import { useDashboard } from "../support/dashboard.ts";
import { eventsUntilNow } from "../support/live-run.ts";

const dashboard = useDashboard();
const { shows, open } = dashboard;

const tile = (label: string) => dashboard.page.locator(".tile", { hasText: label }).locator(".value").innerText();
async function send(events: object[]): Promise<void> {
  await dashboard.system.send(events);
  await dashboard.system.settle();
}

test("with no runs, the list says what makes one", async () => {
  await open("runs");
  await shows("No run is under way");
  await open("run?workflow=rnaseq&run=nowhere");
  await shows("No such run");
});

test("a run under way is on the front page, and its page has the API's finish time and a timeline", async () => {
  const { page, system } = dashboard;
  await send(eventsUntilNow({ workflow: "rnaseq", earlierRuns: 4, share: 0.5 }));
  await open("");
  const row = page.getByRole("region", { name: "1 run under way" }).getByRole("row", { name: /^r4 / });
  expect(await row.innerText()).toMatch(/Running\s+\d+%.*\d\d:\d\d\s+in \d+\smin/s);
  await row.getByRole("link").click();

  await shows("Learned from 4 earlier runs");
  const { seconds, tasks } = await system.post("/v1/forecast", { workflow: "rnaseq", run: "r4" });
  expect(Math.abs(Number.parseInt(await tile("Time left"), 10) - seconds / 60)).toBeLessThan(2);
  await shows(`${tasks.finished} done, ${tasks.running} running, ${tasks.pending} to come`);
  const stages = page.locator(".timeline li");
  expect((await stages.getByRole("link").allInnerTexts()).sort()).toEqual(PIPELINE.map(({ task }) => task).sort());
  expect(await stages.last().innerText()).toMatch(/report\s+1 expected/);

  const nowX = (await stages.first().locator(".now").boundingBox()).x;
  const edges = (state: string) =>
    page.locator(`.lanes .${state}`).evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().toJSON()));
  const [finished, running, expected] = await Promise.all(["finished", "running", "expected"].map(edges));
  expect([finished.length, running.length]).toEqual([tasks.finished, tasks.running]);
  expect(Math.max(...[...finished, ...running].map(({ right }) => right))).toBeCloseTo(nowX, -1);
  expect(Math.min(...expected.map(({ left }) => left))).toBeGreaterThan(nowX - 2);
});

test("a deadline that will be missed is flagged", async () => {
  await dashboard.system.post("/v1/deadline", { workflow: "rnaseq", run: "r4", withinSeconds: 600 });
  await dashboard.system.settle();
  await open("run?workflow=rnaseq&run=r4");
  await shows("Chance of meeting the deadline");
  expect(await tile("deadline")).toBe("0%");
  expect(await dashboard.page.locator(".heading .badge").innerText()).toBe("Late");
});

test("an ended run is listed, and has a timeline with nothing to come", async () => {
  const { page } = dashboard;
  await open("runs");
  await page.getByRole("region", { name: "Ended lately" }).getByRole("link", { name: "r3" }).click();
  await shows("Succeeded");
  expect(await tile("Tasks done")).toBe("50");
  expect(await page.locator(".timeline :is(.expected, .running, .now)").count()).toBe(0);
});

test("a first run says what is not known", async () => {
  await send(eventsUntilNow({ workflow: "new", earlierRuns: 0, share: 0.3 }));
  await open("run?workflow=new&run=r0");
  await shows("no earlier run of this workflow has succeeded");
  expect(await tile("Expected finish")).toBe("Not known");
  await shows("for the tasks known so far");
  expect(await dashboard.page.locator(".lanes .running").count()).toBeGreaterThan(0);
});

test("a stalled run names its late task, and long names stay legible", async () => {
  const long = (task: string) => `<b>NFCORE_RNASEQ:RNASEQ:${"BAM_SORT_STATS_SAMTOOLS:".repeat(3)}${task}`;
  const stages = PIPELINE.map((stage) => ({ ...stage, task: long(stage.task), after: stage.after.map(long) }));
  const slowness = ({ task, sample }) => (task === long("align") && sample === 2 ? 40 : 1);
  const workflow = `w&run=#?${"W".repeat(100)}`;
  await send(eventsUntilNow({ workflow, stages, earlierRuns: 3, share: 0.6, latest: { slowness } }));
  await open("runs");
  await shows("3 runs under way");
  await dashboard.expectLegible();
  await dashboard.page.getByRole("row", { name: "Stalled" }).getByRole("link").click();
  await shows(`${long("align")} of s3-2 has run`);
  await dashboard.expectLegible();
});

test("a failure is at the top, no finish is promised, and an ended run keeps what was running", async () => {
  const { page, system } = dashboard;
  const task = (id: string, fields: object) => ({
    workflow: "rnaseq",
    run: "r4",
    id,
    task: "align",
    subject: id,
    ...fields,
  });
  await system.post("/v1/deadline", { workflow: "rnaseq", run: "r4", withinSeconds: 86_400 });
  await send([
    task("liver", { status: "failed", endReason: "memory", durationSeconds: 60 }),
    task("kidney", { status: "cancelled", durationSeconds: 30 }),
    task("spleen", { status: "queued" }),
  ]);
  await open("run?workflow=rnaseq&run=r4");
  await shows("it ran out of memory");
  expect(await page.locator(".heading + .notice").innerText()).toMatch(/^align of liver failed at/);
  expect(await tile("Expected finish")).toBe("None");
  expect(await page.locator(".timeline li", { hasText: "align" }).innerText()).toMatch(
    /1 failed, 1 cancelled, .*1 queued/,
  );
  expect(await page.locator(".timeline .finish").count()).toBe(0);

  await system.post("/v1/close", { workflow: "rnaseq", run: "r4" });
  await shows("Tasks done");
  expect(await page.locator(".lanes .interrupted").count()).toBe(4);
  expect(await page.locator(".tile", { hasText: "Ended" }).innerText()).toMatch(/due at/);
});

test("a run of another year has its year, and its time axis stays in view", async () => {
  const { page } = dashboard;
  const times = { startedAt: "2021-06-15T12:00:00Z", durationSeconds: 600 };
  await send(
    Array.from({ length: 40 }, (_, at) => ({ workflow: "old", run: "r", id: `${at}`, task: `step${at}`, ...times })),
  );
  await open("run?workflow=old&run=r");
  await shows("step39");
  expect(await tile("Started")).toContain("2021");
  await page.getByRole("link", { name: "step39" }).scrollIntoViewIfNeeded();
  expect((await page.locator(".ticks").boundingBox()).y).toBeCloseTo(0, 0);
});
