import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { TaskStatus } from "@runcast/model";
import type { System } from "../support/system.ts";

export const run = promisify(execFile);

export async function samplesOf(system: System, workflow: string): Promise<Record<string, number>> {
  const { tasks } = await system.get<{ tasks: TaskStatus[] }>("/v1/tasks");
  return Object.fromEntries(
    tasks.filter((type) => type.workflow === workflow).map((type) => [type.task, type.samples]),
  );
}

/** The log and the data folder, which holds Redis's append-only file and so everything ever written to it. */
export function everythingKept({ dataDir, process }: System): string {
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return process.output + files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")).join("");
}
