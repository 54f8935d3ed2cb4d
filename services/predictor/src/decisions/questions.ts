import {
  needsFullToken,
  parseWith,
  type Savings,
  type SavingsGroup,
  type SavingsRequest,
  savingsRequestSchema,
  withoutNulls,
} from "@runcast/contract";
import { addSums, guardedLimits, noSums, savingsSummary } from "@runcast/decisions";
import { parseLimitsRequest } from "@runcast/planning";
import { InvalidInput, needing, valueOrThrow } from "@runcast/service-kit";
import { decidedWorkflows, type Store, type SumRow, sumPages, sumsKeptSinceMs } from "@runcast/store";
import { type Method, oneOrMany } from "../method.ts";
import { turnTaker } from "../turns.ts";

const MAX_GROUPS = 1_000;

export const limits: Method = async (params, view, hasLeft) => {
  const rulesFor = await view.rails.rulesFinder();
  const answer = oneOrMany(parseLimitsRequest, (request, forecast) =>
    guardedLimits(request, forecast, rulesFor(request)),
  );
  return answer(params, view, hasLeft);
};

export const savings: Method = async (params, view, hasLeft, isOperator) => {
  const request = valueOrThrow(parseWith(savingsRequestSchema, withoutNulls(params ?? {})));
  if (needsFullToken(request) && !isOperator)
    throw new InvalidInput(`by: savings by ${request.by} need the full token, over HTTP`, "by");
  if (request.since && request.until && Date.parse(request.until) <= Date.parse(request.since))
    throw new InvalidInput("until: is not after since", "until");
  return needing("Redis", savingsOf(view.store, request, turnTaker(hasLeft)));
};

export async function savingsOf(store: Store, request: SavingsRequest, giveWay: () => Promise<void>): Promise<Savings> {
  const { by, since, until } = request;
  const period = { sinceMs: since ? Date.parse(since) : 0, untilMs: until ? Date.parse(until) : Infinity };
  const isAsked = ({ task, run }: SumRow) => task === (request.task ?? task) && run === (request.run ?? run);
  const total = noSums();
  const groups = new Map<string, SavingsGroup>();
  let keptSinceMs = 0;

  const workflows = request.workflow ? [{ workflow: request.workflow }] : await decidedWorkflows(store);
  for (const { workflow } of workflows) {
    keptSinceMs = Math.max(keptSinceMs, (await sumsKeptSinceMs(store, workflow)) ?? 0);
    for await (const rows of sumPages(store, workflow, period)) {
      for (const row of rows.filter(isAsked)) {
        addSums(total, row.sums);
        if (!by) continue;
        // A user is the same in every workflow, while the name of a task or a run is not.
        const names = {
          workflow: by === "task" || by === "run" ? workflow : undefined,
          name: { ...row, workflow }[by],
        };
        const key = JSON.stringify(names);
        if (!groups.has(key)) groups.set(key, { ...names, ...noSums() });
        addSums(groups.get(key)!, row.sums);
      }
      await giveWay();
    }
  }

  const askedFor = ({ made, wouldHave }: SavingsGroup) => made.ownByteSeconds + wouldHave.ownByteSeconds;
  const largestFirst = [...groups.values()].sort((a, b) => askedFor(b) - askedFor(a) || b.attempts - a.attempts);
  return {
    summary: savingsSummary(total),
    total,
    groups: largestFirst.slice(0, MAX_GROUPS),
    omittedGroups: Math.max(0, groups.size - MAX_GROUPS),
    keptSince: keptSinceMs > Math.max(0, period.sinceMs) ? new Date(keptSinceMs).toISOString() : undefined,
  };
}
