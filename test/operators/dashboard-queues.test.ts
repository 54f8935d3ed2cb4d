import type { QueueList } from "@runcast/contract";
import { expect, test } from "vitest";
import { duration, percent } from "../../packages/dashboard/src/format.ts";
import { at, clusterLog, job, queued } from "../../packages/waits/test/cluster-log.ts";
import { useDashboard } from "../support/dashboard.ts";

const dashboard = useDashboard();
const { shows, open } = dashboard;

test("the queues' page says how to fill it, and then shows each partition's wait and its score", async () => {
  const { page, system } = dashboard;
  await open("");
  await page.getByRole("link", { name: "Queues" }).click();
  await shows("No queue is known yet");

  const queue = { cluster: "hpc", partition: "<img src=x onerror=alert(1)>" };
  const stuck = queued(job("stuck", 0, 0, { queue, submittedAt: at(-60, Date.now()) }));
  await system.send([...clusterLog(80, Date.now() - 86_400_000), stuck]);
  await system.settle();
  await open("queues");
  const cells = (table: number, partition: string) =>
    page.getByRole("table").nth(table).getByRole("row", { name: partition }).getByRole("cell").allInnerTexts();
  await shows("Cluster hpc");

  const { queues } = await system.post<QueueList>("/v1/queues", {});
  const { score } = queues.find(({ partition }) => partition === "main");
  expect(await cells(1, "main")).toEqual([
    "main",
    String(score.jobs),
    score.errorFactor.toFixed(1),
    percent(score.startedByP95),
  ]);
  expect((await cells(0, "spare")).slice(0, 5)).toEqual([
    "spare",
    "0",
    "0",
    `4 CPUs for up to ${duration(3_600)}`,
    duration(1),
  ]);
  expect((await cells(0, "onerror")).slice(0, 2)).toEqual([queue.partition, "1"]);
  await dashboard.expectLegible();
});
