import { randomBytes } from "node:crypto";
import { createReadStream } from "node:fs";
import { type FileHandle, mkdir, open, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";

/** Releases 0.1 and 0.2 wrote format 1. */
export const LOG_FORMAT = 3;
const SEGMENT_NAME = /^\d+-\w+\.v(\d+)\.jsonl$/;

/** One file of event lines. Only the process that made it appends to it, so the folder needs no lock. */
export interface Segment {
  /** Its name among the positions in Redis. */
  source: string;
  path: string;
  format: number;
  bytes: number;
}

export interface OpenSegment extends Segment {
  file: FileHandle;
}

/** Oldest first. */
export async function listSegments(folder: string): Promise<Segment[]> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const names = (await readdir(folder)).filter((name) => SEGMENT_NAME.test(name)).sort();
  const newer = names.find((name) => formatOf(name) > LOG_FORMAT);
  if (newer) throw new Error(`${join(folder, newer)} was written by a newer Runcast`);
  return Promise.all(names.map(async (name) => segment(folder, name, (await stat(join(folder, name))).size)));
}

export async function createSegment(folder: string): Promise<OpenSegment> {
  const created = segment(folder, `${Date.now()}-${randomBytes(4).toString("hex")}.v${LOG_FORMAT}.jsonl`, 0);
  const file = await open(created.path, "ax", 0o600);
  // A new file survives a power cut only once its folder is synced too.
  const parent = await open(folder, "r");
  await parent.sync().finally(() => parent.close());
  return { ...created, file };
}

/** The whole lines from a byte on, each with the byte that follows it. A line torn by a crash was never acknowledged. */
export async function readLines({ path }: Segment, start: number): Promise<{ text: string; end: number }[]> {
  const bytes = await buffer(createReadStream(path, { start }));
  const lines = [];
  for (let from = 0, to = bytes.indexOf("\n"); to >= 0; from = to + 1, to = bytes.indexOf("\n", from)) {
    lines.push({ text: bytes.toString("utf8", from, to), end: start + to + 1 });
  }
  return lines;
}

function segment(folder: string, name: string, bytes: number): Segment {
  return { source: `log/${name}`, path: join(folder, name), format: formatOf(name), bytes };
}

function formatOf(name: string): number {
  return Number(SEGMENT_NAME.exec(name)?.[1]);
}
