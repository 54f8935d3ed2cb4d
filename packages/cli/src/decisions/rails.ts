import type { GuardRails, Mode, Rail, TaskType } from "@runcast/contract";
import { limitText } from "@runcast/decisions";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { bytesOf, ratioOf, secondsOf } from "../planning/arguments.ts";
import { show, warn } from "../planning/output.ts";
import { textTable } from "../terminal.ts";
import { riskText } from "../wording.ts";

export interface RailOptions extends ConnectionOptions {
  workflow?: string;
  mode?: Mode;
  floorTime?: string;
  floorMemory?: string;
  largestCut?: string;
}

export async function listRails(options: ConnectionOptions & { json?: boolean }): Promise<void> {
  show(await connect(options).admin.rails({}), options, linesOf);
}

export async function switchAdvice(stopped: boolean, options: ConnectionOptions): Promise<void> {
  show(await connect(options).admin.switch({ stopped }), {}, linesOf);
}

export async function setRail(task: string | undefined, options: RailOptions): Promise<void> {
  const { workflow, mode } = options;
  const settings = {
    mode,
    floorSeconds: secondsOf("--floor-time", options.floorTime),
    floorMemoryBytes: bytesOf("--floor-memory", options.floorMemory),
    largestCut: ratioOf("--largest-cut", options.largestCut),
  };
  if (Object.values(settings).every((value) => value === undefined))
    throw new Error("give --mode, --floor-time, --floor-memory or --largest-cut");
  const client = connect(options);
  show(await client.admin.rail({ workflow, task, ...settings }), {}, linesOf);
  if (workflow === undefined) return;
  // A rail may well come before the first run, but a misspelt name would guard nothing without a word.
  const { tasks } = await client.get<{ tasks: TaskType[] }>("/v1/tasks");
  if (tasks.some((type) => type.workflow === workflow && type.task === (task ?? type.task))) return;
  const subject = task === undefined ? "task" : JSON.stringify(task);
  warn([`the rail is set, but no ${subject} of the workflow ${JSON.stringify(workflow)} has ended yet`]);
}

export async function clearRail(task: string | undefined, options: RailOptions): Promise<void> {
  const { workflow } = options;
  const { admin } = connect(options);
  if (!(await admin.rails({})).rails.some((rail) => rail.workflow === workflow && rail.task === task))
    throw new Error("there is no such rail; `runcast rails` lists them");
  show(await admin.rail({ workflow, task, clear: true }), {}, linesOf);
}

function linesOf({ stopped, rails }: GuardRails): string[] {
  const state = stopped ? ["All advice is switched off, until `runcast rails resume`."] : [];
  if (rails.length === 0) return stopped ? state : ["Advice is on everywhere, with no floor and no largest cut."];
  const headings = ["workflow", "task", "mode", "time floor", "memory floor", "largest cut"];
  return [...state, textTable(headings, rails.map(cellsOf), { textColumns: 3 })];
}

function cellsOf({ workflow = "everything", task = "", mode, floorSeconds, floorMemoryBytes, largestCut }: Rail) {
  const floors = [limitText("seconds", floorSeconds, ""), limitText("memoryBytes", floorMemoryBytes, "")];
  return [workflow, task, mode ?? "", ...floors, largestCut === undefined ? "" : riskText(largestCut)];
}
