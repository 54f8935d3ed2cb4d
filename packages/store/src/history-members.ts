import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Run } from "@runcast/model";

// A history is a sorted set, scored by event time. Its members have two forms:
//
//   loose   ARRIVAL JSON                 one run, as the fold wrote it
//   pack    ARRIVAL # COUNT # DEFLATED   runs that followed each other, as lines of "TIME ARRIVAL JSON"
//
// Runs of one task type repeat each other's names and much of their values, so a pack takes a fraction of their room.
// A pack has the time and the arrival number of its first run. Redis orders equal scores by member, so ties go by arrival.

const ARRIVAL_DIGITS = 14;
const PACK_MARK = "#";

export interface Member {
  timeMs: number;
  bytes: Buffer;
}

/** Where a run stands in its history. */
export interface Place {
  timeMs: number;
  arrival: number;
}

export interface StoredRun extends Place {
  json: string;
}

export function byPlace(a: Place, b: Place): number {
  return a.timeMs - b.timeMs || a.arrival - b.arrival;
}

export function looseMember(arrival: number, json: string): string {
  return String(arrival).padStart(ARRIVAL_DIGITS, "0") + json;
}

/** From a reply with each member followed by its score. */
export function membersIn(reply: Buffer[]): Member[] {
  const members: Member[] = [];
  for (let at = 0; at < reply.length; at += 2) members.push({ bytes: reply[at]!, timeMs: Number(reply[at + 1]) });
  return members;
}

export function isPack({ bytes }: Member): boolean {
  return bytes[ARRIVAL_DIGITS] === PACK_MARK.charCodeAt(0);
}

export function packOf(loose: Member[]): Buffer {
  const lines = loose.map(({ timeMs, bytes }) => `${timeMs} ${bytes.toString()}`);
  return Buffer.concat([
    loose[0]!.bytes.subarray(0, ARRIVAL_DIGITS),
    Buffer.from(PACK_MARK + loose.length + PACK_MARK),
    deflateRawSync(lines.join("\n")),
  ]);
}

/** Oldest first. */
export function runsIn(member: Member): StoredRun[] {
  const { timeMs, bytes } = member;
  if (!isPack(member)) return [storedRun(timeMs, bytes.toString())];
  const deflated = bytes.subarray(bytes.indexOf(PACK_MARK, ARRIVAL_DIGITS + 1) + 1);
  const lines = inflateRawSync(deflated).toString().split("\n");
  return lines.map((line) => storedRun(Number.parseFloat(line), line.slice(line.indexOf(" ") + 1)));
}

export function parseRun({ json }: StoredRun): Run {
  return JSON.parse(json) as Run;
}

function storedRun(timeMs: number, loose: string): StoredRun {
  return { timeMs, arrival: Number(loose.slice(0, ARRIVAL_DIGITS)), json: loose.slice(ARRIVAL_DIGITS) };
}
