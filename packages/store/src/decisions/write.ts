import { type Decision, provisionalId, type Resize, type Sums, type TaskEvent } from "@runcast/contract";
import { addSums, decisionOf, hasDecision, noSums, sumsOf } from "@runcast/decisions";
import { type Digest, groupBy } from "@runcast/model";
import { type Rest, script } from "../script.ts";
import type { Shard, Store } from "../store.ts";
import { decisionText, MAX_DECISIONS, MAX_SUM_ROWS, rowName, rowNumbers } from "./rows.ts";

const KEPT_RESIZES = 10;
/** Few enough that the script holds up no prediction. */
const RESIZES_PER_SCRIPT = 200;

const addResizes = script("add-resizes");

type Effect = Required<Rest> & { name: string };

/** What a commit adds to the record of decisions and to its sums. Being part of the commit, it is added exactly once. */
export function decisionEffects(shard: Shard, entries: readonly Digest[]): Effect[] {
  const decided = entries.flatMap((entry) => decidedIn(entry) ?? []);
  return [...groupBy(decided, ({ event }) => event.workflow)].flatMap(([workflow, attempts]) => {
    const rows = new Map<string, Sums>();
    const decisions = attempts.map(({ event, atMs, hasEnded }) => {
      const decision = decisionOf(event, atMs);
      const name = rowName(decision);
      if (hasEnded) rows.set(name, addSums(rows.get(name) ?? noSums(), sumsOf(event)));
      return { decision, jobId: event.queue?.jobId };
    });
    const rowArgs = [...rows].flatMap(([name, sums]) => [name, rowNumbers(sums)]);
    return [
      { name: "addDecisions", ...decisionArguments(shard, workflow, decisions) },
      { name: "addSums", keys: [shard.keys.sums(workflow)], args: [MAX_SUM_ROWS, rows.size, ...rowArgs] },
    ];
  });
}

function decidedIn(entry: Digest): { event: TaskEvent; atMs: number; hasEnded?: true } | undefined {
  if (entry.kind === "finished") {
    const { event, finishedAtMs } = entry.run;
    return hasDecision(event) ? { event, atMs: finishedAtMs, hasEnded: true } : undefined;
  }
  if (!("event" in entry) || !hasDecision(entry.event)) return undefined;
  return { event: entry.event, atMs: entry.kind === "started" ? entry.startedAtMs : entry.submittedAtMs };
}

/** A repeat of a job's latest resize adds none. */
export async function recordResizes(store: Store, resizes: Resize[], nowMs: number): Promise<void> {
  for (const [workflow, all] of groupBy(resizes, (resize) => resize.workflow)) {
    const shard = store.shardOf(workflow);
    for (let at = 0; at < all.length; at += RESIZES_PER_SCRIPT) {
      const some = all.slice(at, at + RESIZES_PER_SCRIPT);
      const decisions = some.map((resize) => ({ decision: decisionOf({ ...resize, status: "queued" }, nowMs) }));
      const { keys, args } = decisionArguments(shard, workflow, decisions, "resized");
      const changes = some.flatMap(({ id, limits, advice }) => [id, JSON.stringify({ limits, advice })]);
      await addResizes(
        shard,
        { decisions: shard.keys.decisions(workflow), nowMs, keptResizes: KEPT_RESIZES, resizeCount: some.length },
        { keys, args: [...changes, ...args] },
      );
    }
  }
}

function decisionArguments(
  { keys }: Shard,
  workflow: string,
  decisions: { decision: Decision; jobId?: string }[],
  step?: "resized",
): Required<Rest> {
  const each = decisions.flatMap(({ decision, jobId }) => [
    decision.id,
    decision.atMs,
    decisionText(decision, step),
    jobId ? provisionalId(jobId) : "",
  ]);
  return {
    keys: [keys.decisions(workflow), keys.decisionTimes(workflow)],
    args: [workflow, MAX_DECISIONS, decisions.length, ...each],
  };
}
