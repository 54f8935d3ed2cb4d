import type { Decision, DecisionList, DecisionsRequest } from "@runcast/contract";
import { decidedWorkflows, decisionPages, readDecisions, type Store } from "@runcast/store";

/** The newest decisions that match. */
export async function listDecisions(
  store: Store,
  request: DecisionsRequest,
  giveWay: () => Promise<void>,
): Promise<DecisionList> {
  const { id, count, killed } = request;
  const isAsked = (decision: Decision) =>
    (["task", "run", "user"] as const).every((field) => decision[field] === (request[field] ?? decision[field])) &&
    (!killed || decision.killedByAdvice);
  // One more than was asked for, which shows whether there are more.
  let newest: Decision[] = [];
  const isTooOld = (atMs: number) => newest.length > count && atMs <= newest[count]!.atMs;

  for (const { workflow, latestMs } of await decidedWorkflows(store)) {
    if (workflow !== (request.workflow ?? workflow) || isTooOld(latestMs)) continue;
    const seen = new Set<string>();
    for await (const page of id ? [await readDecisions(store, workflow, [id])] : decisionPages(store, workflow)) {
      const found = page.filter((decision) => isAsked(decision) && !seen.has(decision.id));
      for (const decision of found) seen.add(decision.id);
      newest = [...newest, ...found].sort((a, b) => b.atMs - a.atMs).slice(0, count + 1);
      if (isTooOld(page.at(-1)?.atMs ?? 0)) break;
      await giveWay();
    }
  }
  return { decisions: newest.slice(0, count), hasMore: newest.length > count };
}
