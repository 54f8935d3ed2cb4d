import type { GuardedLimits } from "@runcast/contract";
import { parseNamingRules, readSqueue, squeueFormat } from "@runcast/importers";
import { describe, expect, test } from "vitest";
import { squeueSelection } from "../src/engines/slurm/queue.ts";
import { candidateOf, planOf, settingsOf, withinAllowance } from "../src/engines/slurm/resize-plan.ts";
import { syncSlurm } from "../src/engines/slurm/sync.ts";

const MIB = 2 ** 20;
const SEPARATOR = "|x|";
const WAITING = {
  Cluster: "north",
  JobArrayID: "7",
  JobID: "7",
  Name: "fold",
  UserName: "ada",
  Partition: "normal",
  State: "PENDING",
  Reason: "Priority",
  SubmitTime: "2026-03-14T10:00:00",
  EligibleTime: "2026-03-14T10:05:00",
  StartTime: "2026-03-14T12:00:00",
  TimeLimit: "2:00:00",
  NumCPUs: "4",
  NumTasks: "1",
  MaxNodes: "1",
  "tres-alloc": "cpu=4,mem=8000M,node=1",
  MinMemory: "8000M",
  Comment: "runcast:resize",
};
type Row = Record<string, string>;

function listed(changes: Row = {}) {
  const row: Row = { ...WAITING, ...changes };
  const fields = squeueFormat("").replaceAll(":", "").split(",");
  const output = `${fields.map((field) => (row[field] ?? "N/A") + SEPARATOR).join("")}\n`;
  const jobs = readSqueue(output.repeat(2), { separator: SEPARATOR, timezone: "UTC", naming: parseNamingRules({}) });
  expect(jobs).toHaveLength(2);
  return jobs[1];
}

test.each([
  [{ every: "0" }, [], "--every must be from 0.1s to a day"],
  [{ every: "30d" }, [], "--every must be from 0.1s to a day"],
  [{ logOnly: true }, [], "--log-only does nothing without --resize"],
  [{ risk: "5%" }, [], "--risk does nothing without --resize"],
  [{ resize: true }, ["--nodelist=n1"], "jobs can be selected only by"],
])("a sync refuses %j with %j", async (options, sacctOptions, reason) => {
  await expect(syncSlurm(sacctOptions, { since: "1d", ...options })).rejects.toThrow(reason);
});

test("squeue selects the same jobs as sacct, or is not asked", () => {
  expect(squeueSelection(["-r", "gpu", "--accounts=lab"])).toEqual(["--account=lab", "--partition=gpu"]);
  expect(squeueSelection(["--partition=gpu", "--nodelist", "n1"])).toBeUndefined();
});

describe("squeue's row", () => {
  test("gives a waiting job sacct's id, and a wait from when it became eligible", () => {
    const { event } = listed({ Name: "a|b\nc" });
    expect(event).toMatchObject({
      id: "north/7@1773482400",
      task: "a|b\nc",
      status: "queued",
      submittedAt: "2026-03-14T10:05:00.000Z",
      queue: { cluster: "north", partition: "normal", jobId: "7" },
      limits: { seconds: 7200, memoryBytes: 8000 * MIB },
    });
    expect(event.startedAt).toBeUndefined();
  });

  test.each<Row>([{ Reason: "JobHeldUser" }, { Reason: "BeginTime" }, { Reason: "None", EligibleTime: "N/A" }])(
    "is held with %j",
    (row) => expect(listed(row).state).toBe("held"),
  );

  test.each<Row>([{ Name: "nf-ALIGN_(a)" }, { Comment: "runcast:reported,workflow=w" }, { JobArrayID: "7_2" }])(
    "tells only the queue with %j",
    (row) => expect(listed(row).event).toMatchObject({ queueOnly: true, workflow: "default", status: "queued" }),
  );
});

describe("a waiting job", () => {
  const CUT = {
    TimeLimit: "10:00",
    MinMemory: "500M",
    "tres-alloc": "cpu=4,mem=500M,node=1",
    Comment: `runcast:resize,own.seconds=7200,own.memoryBytes=${8000 * MIB},advice.mode=on`,
  };

  function settings(row: Row, minutes: number, mebibytes: number) {
    const candidate = candidateOf(listed(row), undefined);
    const limits = { seconds: minutes * 60, memoryBytes: mebibytes * MIB };
    const plan = planOf(
      candidate,
      { ...limits, mode: "on", advice: { ...limits, mode: "on" } } as GuardedLimits,
      false,
    );
    return settingsOf(plan?.changes ?? {}, candidate.job.memoryForm).join(" ");
  }

  test.each<[string, Row, number, number, string]>([
    ["is cut", {}, 10, 500, "TimeLimit=10 MinMemoryNode=500"],
    ["is cut per CPU", { MinMemory: "2000M" }, 120, 501, "MinMemoryCPU=126"],
    [
      "keeps memory that Slurm may spread",
      { MinMemory: "2000M", NumTasks: "4", MaxNodes: "4" },
      10,
      500,
      "TimeLimit=10",
    ],
    ["keeps memory per GPU", { "mem-per-tres": "gres:gpu:8000" }, 10, 500, "TimeLimit=10"],
    ["is not worth a small cut", {}, 115, 7500, ""],
    ["never gets more than its own limits", {}, 600, 9000, ""],
    ["gets more again", CUT, 11, 510, "TimeLimit=11 MinMemoryNode=510"],
    ["goes back to its own limits", CUT, 600, 9000, "TimeLimit=120 MinMemoryNode=8000"],
  ])("%s", (_, row, minutes, mebibytes, expected) => expect(settings(row, minutes, mebibytes)).toBe(expected));

  test("is raised only as far as the cluster allows, and never lowered to fit", () => {
    const wanted = { seconds: 7200, memoryBytes: 8000 * MIB };
    const allowance = { seconds: 1800, memoryBytes: 100 * MIB };
    expect(withinAllowance(wanted, candidateOf(listed(CUT), undefined), allowance)).toEqual({ seconds: 1800 });
  });

  test.each<Row>([{ Comment: "runcast" }, { State: "RUNNING" }, { Comment: "runcast:resize,reported" }])(
    "is left alone with %j",
    (row) => expect(candidateOf(listed(row), undefined)).toBeUndefined(),
  );

  test("of an engine asks as its glue did", () => {
    const Comment = "runcast:reported,resize,workflow=w,task=A%3AB,ask.engine=nextflow,own.seconds=9000,cpus=4";
    const { request } = candidateOf(listed({ Name: "nf-A_B", Comment }), 0.05);
    const expected = { workflow: "w", task: "A:B", engine: "nextflow", limits: { seconds: 9000 }, inputs: { cpus: 4 } };
    expect(request).toEqual({ ...expected, risk: 0.05 });
  });
});
