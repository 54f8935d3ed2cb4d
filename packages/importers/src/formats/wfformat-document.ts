import { type InputValue, type Machine, parseWith, type Usage } from "@runcast/contract";
import { z } from "zod";
import { optionalAmount, optionalText } from "../values/lenient.ts";
import { tidy } from "../values/units.ts";

const reference = z.union([z.string(), z.number()]).transform(String);
const references = z.array(reference).nullish();

/**
 * The fields of every version: 1.5 splits them between a task's specification and its execution. Instances write `null`
 * or a negative number for what was not measured.
 */
const taskSchema = z.object({
  id: reference.optional(),
  name: optionalText,
  category: optionalText,
  parents: references,
  children: references,
  inputFiles: references,
  files: z.array(z.object({ link: optionalText, size: optionalAmount, sizeInBytes: optionalAmount })).nullish(),
  runtime: optionalAmount,
  runtimeInSeconds: optionalAmount,
  executedAt: optionalText,
  startedAt: optionalText,
  cores: optionalAmount,
  coreCount: optionalAmount,
  avgCPU: optionalAmount,
  memory: optionalAmount,
  memoryInBytes: optionalAmount,
  bytesRead: optionalAmount,
  readBytes: optionalAmount,
  bytesWritten: optionalAmount,
  writtenBytes: optionalAmount,
  machine: optionalText,
  machines: references,
});

const machineSchema = z.object({
  nodeName: optionalText,
  memory: optionalAmount,
  memoryInBytes: optionalAmount,
  cpu: z.object({ count: optionalAmount, coreCount: optionalAmount }).nullish(),
});

const executionSchema = z.object({
  executedAt: optionalText,
  makespan: optionalAmount,
  makespanInSeconds: optionalAmount,
  tasks: z.array(taskSchema).optional(),
  machines: z.array(machineSchema).nullish(),
});

const documentSchema = z.object({
  name: optionalText,
  createdAt: optionalText,
  workflow: executionSchema.extend({
    specification: z
      .object({
        tasks: z.array(taskSchema),
        files: z.array(z.object({ id: reference, sizeInBytes: optionalAmount })).nullish(),
      })
      .optional(),
    execution: executionSchema.nullish(),
  }),
});

type RawTask = z.output<typeof taskSchema>;

export interface WorkflowTask {
  /** Unique within the document. */
  id: string;
  /** The task type. */
  task: string;
  parents: string[];
  inputs: Record<string, InputValue>;
  machine?: Machine;
  /** Absent if the document does not record a run of the task. */
  execution?: { durationSeconds: number; startedAt?: string; usage: Usage };
}

export interface WorkflowInstance {
  name?: string;
  /** Tells one execution of the workflow from another, whichever version of the format records it. */
  identity: unknown[];
  tasks: WorkflowTask[];
}

/** The tasks of a parsed WfFormat document of version 1.3 to 1.5, with or without an execution. */
export function parseWfFormat(document: unknown): WorkflowInstance {
  const parsed = parseWith(documentSchema, document);
  if (!parsed.ok) throw new Error(`not a WfFormat document: ${parsed.reason}`);
  const { name, createdAt, workflow } = parsed.value;
  const specified = workflow.specification?.tasks ?? workflow.tasks;
  if (!specified) throw new Error("WfFormat 1.3 to 1.5 needs workflow.tasks or workflow.specification.tasks");

  const execution = workflow.execution ?? workflow;
  const executed = new Map(execution.tasks?.map((task) => [task.id, task]));
  const fileSizes = new Map(workflow.specification?.files?.map((file) => [file.id, file.sizeInBytes]));
  const machines = new Map(execution.machines?.map((machine) => [machine.nodeName, machine]));
  const ids = idsOf(specified, workflow.specification ? "id" : "name");
  const parents = parentsOf(specified, ids);

  const tasks = specified.map((task, at): WorkflowTask => {
    const id = ids[at] as string;
    const run = workflow.specification ? executed.get(task.id) : task;
    const host = run?.machine ?? run?.machines?.[0];
    return {
      id,
      task: task.category ?? run?.category ?? (task.name ?? id).replace(/_(ID\d+|\d{8})$/, ""),
      parents: [...(parents.get(id) ?? [])],
      inputs: inputsOf(task, fileSizes, run?.coreCount ?? run?.cores),
      machine: host === undefined ? undefined : machineOf(host, machines.get(host)),
      execution: run && executionOf(run),
    };
  });
  return {
    name,
    identity: [name, createdAt, execution.executedAt, execution.makespanInSeconds ?? execution.makespan],
    tasks,
  };
}

/** Before 1.5 a task goes by its name, unless names repeat. */
function idsOf(tasks: RawTask[], preferred: "id" | "name"): string[] {
  for (const field of [preferred, "id", "name"] as const) {
    const ids = tasks.flatMap((task) => task[field] ?? []);
    if (new Set(ids).size === tasks.length) return ids;
  }
  throw new Error("the WfFormat tasks have neither unique ids nor unique names");
}

/** An edge may be stated at either end, by id or by name. An unknown parent is kept as it is written. */
function parentsOf(tasks: RawTask[], ids: string[]): Map<string, Set<string>> {
  const idByReference = new Map<string | undefined, string>();
  for (const field of ["name", "id"] as const) ids.forEach((id, at) => idByReference.set(tasks[at]?.[field], id));
  for (const id of ids) idByReference.set(id, id);
  const resolved = (written: string) => idByReference.get(written) ?? written;

  const parents = new Map(ids.map((id, at) => [id, new Set(tasks[at]?.parents?.map(resolved))]));
  ids.forEach((id, at) => {
    for (const child of tasks[at]?.children ?? []) parents.get(resolved(child))?.add(id);
  });
  return parents;
}

function inputsOf(task: RawTask, fileSizes: Map<string, number | undefined>, cores?: number): WorkflowTask["inputs"] {
  const sizes =
    task.inputFiles?.map((file) => fileSizes.get(file)) ??
    task.files?.filter(({ link }) => link === "input").map((file) => file.sizeInBytes ?? file.size);
  const inputs: WorkflowTask["inputs"] = {};
  if (sizes?.every((size) => size !== undefined)) inputs.bytes = sizes.reduce((total, size) => total + size, 0);
  if (sizes) inputs.files = sizes.length;
  if (cores !== undefined) inputs.cpus = cores;
  return inputs;
}

function machineOf(host: string, machine?: z.output<typeof machineSchema>): Machine {
  return {
    host,
    vcpus: machine?.cpu?.coreCount ?? machine?.cpu?.count,
    memoryBytes: machine?.memoryInBytes ?? fromKilobytes(machine?.memory),
  };
}

function executionOf(run: RawTask): WorkflowTask["execution"] {
  const durationSeconds = run.runtimeInSeconds ?? run.runtime;
  if (durationSeconds === undefined) return undefined;
  const usage = {
    cpuSeconds: run.avgCPU === undefined ? undefined : tidy((run.avgCPU / 100) * durationSeconds),
    peakMemoryBytes: run.memoryInBytes ?? fromKilobytes(run.memory),
    readBytes: run.readBytes ?? fromKilobytes(run.bytesRead),
    writeBytes: run.writtenBytes ?? fromKilobytes(run.bytesWritten),
  };
  return { durationSeconds, startedAt: run.executedAt ?? run.startedAt, usage };
}

/** The format's own migration from 1.3 multiplies by 1,000. */
function fromKilobytes(kilobytes?: number): number | undefined {
  return kilobytes === undefined ? undefined : kilobytes * 1000;
}
