import { hash } from "node:crypto";
import type { EventNames } from "@runcast/contract";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";
import type { Store } from "./store.ts";

/** Of the message it holds only the event's names, since the rest may have secrets in it. */
export interface Reject extends EventNames {
  at: string;
  source: string;
  /** Its place in its HTTP request, counted from 0. A Kafka message's position is in its source. */
  index?: number;
  reason: string;
}

/** The rejects that have one reason, apart from the numbers in it. */
export interface RejectGroup {
  reason: string;
  count: number;
  lastAt: string;
  /** The latest few of each workflow, newest first. */
  examples: Reject[];
}

/** `count` takes in the older rejects that made room for this one. Format 1 has neither it nor `kind`. */
type ListedReject = Reject & { kind?: string; count?: number };

/** A kind is a reason in one workflow. However often it comes, it pushes out no other kind. */
const KEPT_PER_KIND = 10;
const KEPT_REJECTS = 500;
const MAX_REASON_CHARACTERS = 1_000;

const listRejects = script("list-rejects");
const countRejects = script("count-rejects");

const withoutNumbers = (reason: string) => reason.replace(/\d+/g, "0");

/** Counts the rejects, which come oldest first, and lists the latest of each kind. */
export async function recordRejects({ redis, home }: Store, rejects: Omit<Reject, "at">[]): Promise<void> {
  const at = new Date().toISOString();
  const byKind = new Map<string, Required<Pick<ListedReject, "count">>[]>();
  const newestFirst: ListedReject[] = [];
  for (const { source, index, reason: whole, id, workflow, task } of rejects.toReversed()) {
    const reason = whole.slice(0, MAX_REASON_CHARACTERS);
    const kind = hash("sha256", JSON.stringify([withoutNumbers(reason), workflow])).slice(0, 16);
    const alike = byKind.get(kind) ?? [];
    byKind.set(kind, alike);
    if (alike.length === KEPT_PER_KIND) {
      alike[0]!.count += 1;
    } else {
      const listed = { kind, count: 1, at, source, index, reason, id, workflow, task };
      alike.push(listed);
      newestFirst.push(listed);
    }
  }
  const lines = newestFirst.slice(0, KEPT_REJECTS).map((listed) => JSON.stringify(listed));
  if (lines.length === 0) return;
  const named = { rejects: KEYS.rejects, keptPerKind: KEPT_PER_KIND, keptRejects: KEPT_REJECTS };
  await listRejects({ redis }, named, { args: lines.reverse() });
  await countRejects(home, { count: rejects.length });
}

/** The stored list, as it is and grouped by reason. Both are newest first. */
export function readRejects(lines: string[]): { recentRejects: Reject[]; rejectGroups: RejectGroup[] } {
  const groups = new Map<string, RejectGroup>();
  const recentRejects = lines.map((line) => {
    const { kind: _kind, count = 1, ...reject } = JSON.parse(line) as ListedReject;
    const key = withoutNumbers(reject.reason);
    const group = groups.get(key) ?? { reason: reject.reason, count: 0, lastAt: reject.at, examples: [] };
    group.count += count;
    group.examples.push(reject);
    groups.set(key, group);
    return reject;
  });
  return { recentRejects, rejectGroups: [...groups.values()] };
}
