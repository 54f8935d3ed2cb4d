import { describe, expect, test } from "vitest";
import { joined } from "./samples.ts";
import { convert, eventsOf, fileOf, importPaths } from "./support.ts";

const at = (time: string) => `2026-03-14T${time}:00`;
const utc = (time: string) => `${at(time)}.000Z`;
const epoch = (time: string) => Date.parse(utc(time)) / 1000;

describe("sacct", () => {
  const job = {
    Cluster: "north",
    JobID: "7",
    Partition: "gpu",
    State: "COMPLETED",
    Submit: at("08:00"),
    Eligible: at("09:00"),
    Start: at("09:30"),
    End: at("09:40"),
    Elapsed: "00:10:00",
    NodeList: "n1",
  };
  const waiting = {
    State: "PENDING",
    Start: "Unknown",
    End: "Unknown",
    Elapsed: "00:00:00",
    NodeList: "None assigned",
  };
  const report = (changes: object) => joined([Object.keys(job), Object.values({ ...job, ...changes })], "|");

  test("gives a job one id from the queue to its end, and a wait that begins when it is eligible", async () => {
    const { events } = await importPaths([report(waiting), report({})].map(fileOf));
    const both = { id: events[0]?.id, queue: { cluster: "north", partition: "gpu" }, submittedAt: utc("09:00") };
    expect(events).toMatchObject([
      { ...both, status: "queued" },
      { ...both, status: "succeeded", startedAt: utc("09:30") },
    ]);
  });

  test("does not queue a job that is held", async () => {
    await expect(convert(report({ ...waiting, Eligible: "Unknown" }))).rejects.toThrow("held");
  });

  test.each([
    { State: "CANCELLED by 42", Start: "None" },
    { State: "CANCELLED by 42", Start: at("09:40") },
    { State: "DEADLINE", Start: at("09:40") },
    { State: "FAILED", Start: at("09:40") },
  ])("lets a job leave the queue without a start or a duration, as %j", async (ending) => {
    const [event] = await eventsOf(report({ ...waiting, End: at("09:40"), ...ending }));
    expect(event).toMatchObject({ status: "cancelled", submittedAt: utc("09:00"), finishedAt: utc("09:40") });
    expect([event?.startedAt, event?.durationSeconds, event?.endReason]).toEqual([undefined, undefined, undefined]);
  });

  test("reads a flag in JSON as the state that the text form shows", async () => {
    const time = { submission: epoch("08:00"), start: epoch("09:00"), end: epoch("09:01"), elapsed: 60 };
    const jobs = [{ job_id: 7, nodes: "n1", state: { current: ["PENDING", "REQUEUED"] }, time }];
    expect(await eventsOf(JSON.stringify({ jobs }))).toMatchObject([{ status: "cancelled", durationSeconds: 60 }]);
  });
});

test("SWF names the queue, invents no wait, and keeps a job that was cancelled while it waited", async () => {
  const [unknownWait, cancelled] = await eventsOf(`; Computer: Big Iron
; UnixStartTime: ${epoch("08:00")}
1  0  -1 50 1 -1 -1 1 600 -1 1 8 2 -1 1  4 -1 -1
2 60 120 -1 1 -1 -1 1 600 -1 5 8 2 -1 1 -1 -1 -1`);
  expect(unknownWait?.queue).toEqual({ cluster: "Big Iron", partition: "4" });
  expect(cancelled).toMatchObject({ status: "cancelled", submittedAt: utc("08:01"), finishedAt: utc("08:03") });
  expect([unknownWait?.submittedAt, cancelled?.startedAt]).toEqual([undefined, undefined]);
});

describe("PBS", () => {
  const times = `qtime=${epoch("08:00")} etime=${epoch("09:00")}`;
  const ended = (more: string) =>
    `03/14/2026 10:40:00;E;7.head;jobname=fold queue=long ${times} start=${epoch("09:30")} end=${epoch("09:40")} ` +
    `Exit_status=0 resources_used.walltime=00:10:00 ${more}\n`;

  test("counts the wait from when a job was eligible, and keeps one that was deleted while it waited", async () => {
    const log = `03/14/2026 09:00:00;Q;8.head;queue=long ${times}\n03/14/2026 10:15:00;D;8.head;requestor=ada\n`;
    const [deleted, ran] = await eventsOf(log + ended(""));
    expect(deleted).toMatchObject({ status: "cancelled", submittedAt: utc("09:00"), finishedAt: utc("09:15") });
    expect(ran).toMatchObject({ queue: { cluster: "head", partition: "long" }, submittedAt: utc("09:00") });
  });

  test.each([
    ["nodes=2:ppn=3:gpus=1+big:ppn=2 Resource_List.pmem=3gb", { cpus: 8, gpus: 2, nodes: 3 }, 8],
    ["select=2:ncpus=4:mem=6gb:ngpus=2", { cpus: 8, gpus: 4, nodes: 2 }, 6],
    ["procs=2 Resource_List.pmem=1gb exec_host=n1/0+n1/1", { cpus: 2, nodes: 1 }, 2],
  ])("adds up the request %s", async (request, inputs, gibibytes) => {
    expect(await eventsOf(ended(`Resource_List.${request}`))).toMatchObject([
      { inputs, limits: { memoryBytes: gibibytes * 2 ** 30 } },
    ]);
  });

  const listed = {
    Job_Name: "fold",
    Job_Owner: "ada@login",
    job_state: "F",
    stime: "Sat Mar 14 10:30:00 2026",
    Exit_status: 0,
    Variable_List: { KEY: "hunter2" },
    Resource_List: { ncpus: 2, walltime: "01:00:00" },
    resources_used: { walltime: "00:10:00" },
  };
  const json = JSON.stringify({ pbs_version: "23", Jobs: { "7.head": listed, "8.head": { job_state: "H" } } }, null, 1);
  const text = `Job Id: 7.head
    Job_Name = fo
\tld
    Job_Owner = ada@login
    job_state = C
    start_time = Sat Mar 14 10:30:00 2026
    exit_status = 0
    Variable_List = KEY=hunter2
    Resource_List.nodes = 1:ppn=2
    Resource_List.walltime = 01:00:00
    resources_used.walltime = 00:10:00
`;

  test.each([json, text])("reads qstat's list, and counts a job once with its accounting", async (list) => {
    const result = await convert(list, { timezone: "Europe/Oslo" });
    const expected = {
      task: "fold",
      durationSeconds: 600,
      limits: { seconds: 3600 },
      inputs: { user: "ada", cpus: 2 },
    };
    expect(result.events).toMatchObject([{ ...expected, id: (await eventsOf(ended("")))[0]?.id }]);
    expect(JSON.stringify(result)).not.toContain("hunter2");
    expect((await importPaths([ended(""), list].map(fileOf))).events).toMatchObject([expected]);
  });
});
