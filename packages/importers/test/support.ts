import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TaskEvent } from "@runcast/contract";
import { afterAll } from "vitest";
import { HistoryImport, type ImportOptions } from "../src/index.ts";

const root = mkdtempSync(join(tmpdir(), "runcast-importers-"));
afterAll(() => rmSync(root, { recursive: true }));

type Content = string | Uint8Array;

/** Writes the files into a folder of their own, and returns it. */
export function folderOf(files: Record<string, Content>): string {
  const folder = mkdtempSync(join(root, "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export const fileOf = (content: Content) => join(folderOf({ history: content }), "history");

export async function importPaths(paths: string[], options?: ImportOptions) {
  const history = new HistoryImport(options);
  const events: TaskEvent[] = [];
  for await (const { event } of history.read(paths)) events.push(JSON.parse(JSON.stringify(event)));
  return { events, summary: history.summary.toString() };
}

export const convert = (content: Content, options?: ImportOptions) => importPaths([fileOf(content)], options);
export const eventsOf = async (content: Content, options?: ImportOptions) => (await convert(content, options)).events;
export const idsOf = (events: TaskEvent[]) => events.map(({ id }) => id);
