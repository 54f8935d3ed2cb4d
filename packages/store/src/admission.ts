import { hash } from "node:crypto";
import { hasEnded, type TaskEvent } from "@runcast/contract";
import { groupBy } from "@runcast/model";
import { type ScriptArgument, script } from "./script.ts";
import type { Shard, Store } from "./store.ts";

export interface Candidate {
  event: TaskEvent;
  /** The event as JSON. */
  text: string;
  /** Already in the totals, so a repeat is not counted as a duplicate. */
  counted?: boolean;
}

/**
 * Moves a source's position together with its events, provided that nothing before `from` is missing. Each shard keeps
 * a position of its own, since a cluster can lose the last writes of one shard alone. With `to < from` it moves back.
 */
export interface Advance {
  source: string;
  from: number;
  to: number;
  /** A shard that refuses an event keeps its position, so that the refusal is met again until it has been passed on. */
  stopAtRefusal?: boolean;
}

const VERDICTS = ["accepted", "duplicate", "too-old"] as const;
export type Verdict = (typeof VERDICTS)[number];

export type Admission =
  /** `isReread`: the shard had been past `from`, so its duplicates are no producer's doing. */
  | { outcome: "stored"; verdicts: Verdict[]; appended: number; isReread: boolean }
  /** Redis has lost events from before `from`. Nothing was written. */
  | { outcome: "misplaced" };

const STEP_FLAGS: Partial<Record<TaskEvent["status"], string>> = { queued: "q", running: "s" };

const SIDE_FLAGS = { engine: "e", scheduler: "b" };

const admitScript = script<[Admission["outcome"], number, number[], 0 | 1]>("admit");

/**
 * In one atomic step: drops repeats, appends the rest to the shard's inbox, and records how far their source has been
 * read. The candidates must all be of this shard's workflows.
 */
export async function admit(
  shard: Shard,
  candidates: Candidate[],
  idsPerWorkflow: number,
  { source, from, to, stopAtRefusal }: Advance = { source: "", from: 0, to: 0 },
): Promise<Admission> {
  const nowMs = Date.now();
  const keys: string[] = [];
  const args: ScriptArgument[] = [];
  const notices: string[] = [];
  const byWorkflow = groupBy([...candidates.keys()], (at) => candidates[at]!.event.workflow);
  for (const [workflow, indices] of byWorkflow) {
    keys.push(shard.keys.finishedIds(workflow), shard.keys.startedIds(workflow));
    args.push(indices.length);
    for (const at of indices) {
      const { event, text, counted } = candidates[at]!;
      const { batchJob } = event;
      const flags =
        (STEP_FLAGS[event.status] ?? "") + (counted ? "c" : "") + (batchJob ? SIDE_FLAGS[batchJob.seenBy] : "");
      args.push(idDigest(event.id), ageMarkMs(event, nowMs), flags);
      if (batchJob) args.push(idDigest(batchJob.name));
      notices.push(`{"kind":"event","receivedAtMs":${nowMs},"event":${text}}`);
    }
  }
  const [outcome, appended, codes, isReread] = await admitScript(
    shard,
    { source, from, to, stopAtRefusal: stopAtRefusal ? 1 : 0, nowMs, idsPerWorkflow, notices: notices.join("\n") },
    { keys, args },
  );
  if (outcome !== "stored") return { outcome };
  const verdicts: Verdict[] = [];
  for (const [sentAt, at] of [...byWorkflow.values()].flat().entries()) verdicts[at] = VERDICTS[codes[sentAt]!]!;
  return { outcome, appended, verdicts, isReread: isReread === 1 };
}

/** How far each source is stored in every shard; zero for one that some shard does not know. */
export async function storedPositions(store: Store, sources: string[]): Promise<number[]> {
  if (sources.length === 0) return [];
  const byShard = await store.each(({ redis, keys }) => redis.hmget(keys.positions, ...sources));
  return sources.map((_source, at) => Math.min(...byShard.map((positions) => Number(positions[at]))));
}

export async function forgetPosition(store: Store, source: string): Promise<void> {
  await store.each(({ redis, keys }) => redis.hdel(keys.positions, source));
}

/** 84 bits, which fit Redis's 16-byte allocation. Among a million ids, a new one collides once in 10^19. */
export function idDigest(id: string): string {
  return hash("sha256", Buffer.from(id, "utf16le"), "base64").slice(0, 14);
}

/** Where `admit.lua` remembers that it has taken this step of a task. */
export function idMemberOf(event: TaskEvent): { ids: "finishedIds" | "startedIds"; member: string } {
  const mark = event.status === "queued" ? "?" : "";
  return { ids: hasEnded(event) ? "finishedIds" : "startedIds", member: mark + idDigest(event.id) };
}

/** When the run ended, or else began. Never in the future, or a wrong clock could push the horizon past live events. */
function ageMarkMs({ finishedAt, startedAt, durationSeconds = 0 }: TaskEvent, nowMs: number): number {
  if (finishedAt) return Math.min(Date.parse(finishedAt), nowMs);
  return startedAt ? Math.min(Date.parse(startedAt) + durationSeconds * 1000, nowMs) : nowMs;
}
