import { LIMITS } from "@runcast/contract";
import { script } from "./script.ts";
import type { Store } from "./store.ts";

// All of this is in the first shard. A half is stored before its source's position moves there, so Redis cannot lose
// the one and keep the other.

export interface HalfToPair {
  runId: string;
  isStart: boolean;
  /** JSON with a `timeMs`, by which the earlier of two repeats is told. */
  text: string;
}

const pair = script<[start: string | null, end: string | null, evicted: number]>("pair-lineage");
const expire = script<number>("expire-lineage");
const addRun = script("add-job-run");

/** Stores one half of an OpenLineage run, and gives what is known of both. `evicted` older runs had to make room. */
export async function pairHalf({ home }: Store, { runId, isStart, text }: HalfToPair) {
  const kind = isStart ? "start:" : "end:";
  const [start, end, evicted] = await pair(home, { id: JSON.stringify(runId), kind, half: text, nowMs: Date.now() });
  return { start, end, evicted };
}

/** Forgets some of the runs last heard of before a time. Gives how many of them were never paired. */
export function expireHalves({ home }: Store, beforeMs: number): Promise<number> {
  return expire(home, { beforeMs });
}

/** Airflow names upstream tasks, not their runs, so the succeeded runs of each job in a DAG run are noted. */
export async function addJobRun({ home }: Store, job: string, id: string, lifetimeMs: number): Promise<void> {
  await addRun(home, { jobRuns: home.keys.lineageJobRuns(job), id, maxRuns: LIMITS.parentsPerEvent, lifetimeMs });
}

/** It stops at the most parents that an event may have, however many jobs are named. */
export async function jobRuns({ home }: Store, jobs: string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const job of new Set(jobs)) {
    if (ids.push(...(await home.redis.smembers(home.keys.lineageJobRuns(job)))) >= LIMITS.parentsPerEvent) break;
  }
  return ids;
}
