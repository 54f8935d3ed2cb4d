import type { GuardedLimits, LimitAdvice, LimitsRequest } from "@runcast/contract";
import { type Forecast, perResource, RESOURCES, type Resource } from "@runcast/model";
import { limitAdvice, pasteForms, withEngineMargins } from "@runcast/planning";
import type { Rules } from "./rails.ts";

type Amounts = Pick<LimitAdvice, Resource>;

const FLOORS = { seconds: "floorSeconds", memoryBytes: "floorMemoryBytes" } as const;
const NOUNS = { seconds: "time", memoryBytes: "memory" };
/** Schedulers count in minutes and MiB. */
const STEPS = { seconds: 60, memoryBytes: 2 ** 20 };

const OFF_REASON = "Advice is switched off, so the task keeps its own limits.";

/** The advice within the guard rails. Whatever the mode, the answer's own limits are the ones to apply. */
export function guardedLimits(request: LimitsRequest, forecast: Forecast, rules: Rules): GuardedLimits {
  const { mode } = rules;
  // The rails hold the task's limits. An engine's margins come on top, as they do without rails.
  const advised = withinRails(limitAdvice({ ...request, engine: undefined }, forecast), request, rules);
  const { seconds, memoryBytes, reason } = advised;
  if (mode === "on") return { ...advised, mode, advice: { seconds, memoryBytes, reason, mode } };

  const own = perResource((resource) => request.limits?.[resource]);
  const kept = { ...advised, ...wholeOrNull(own), retries: undefined, paste: pasteForms(own, request), mode };
  if (mode === "off") {
    const advice = { seconds: null, memoryBytes: null, reason: OFF_REASON, mode };
    return { ...kept, reason: OFF_REASON, warnings: undefined, advice };
  }
  return {
    ...kept,
    reason: "Advice is only recorded (log-only), so the task keeps its own limits.",
    advice: { seconds, memoryBytes, reason, mode },
  };
}

function withinRails(advice: LimitAdvice, request: LimitsRequest, rules: Rules): LimitAdvice {
  const least = perResource((resource) => leastAllowed(resource, request, rules));
  const raised = (amounts: Amounts) =>
    perResource((resource) => {
      const amount = amounts[resource];
      return amount === null ? undefined : Math.max(amount, least[resource].amount);
    });
  const forEngine = (amounts: Amounts) =>
    wholeOrNull(request.engine ? withEngineMargins(request.engine, raised(amounts), request) : raised(amounts));
  const remarks = RESOURCES.filter((resource) => (advice[resource] ?? Infinity) < least[resource].amount).map(
    (resource) => `The guard rails' ${least[resource].rail} holds the ${NOUNS[resource]} limit up.`,
  );
  return {
    ...advice,
    ...forEngine(advice),
    retries: advice.retries?.map(forEngine),
    paste: remarks.length > 0 ? pasteForms(raised(advice), request) : advice.paste,
    reason: [advice.reason, ...remarks].join(" "),
  };
}

/** Rails restrain cuts. They never raise a limit past the task's own, or past the most that can be had. */
function leastAllowed(resource: Resource, { limits, ceiling }: LimitsRequest, rules: Rules) {
  const own = limits?.[resource];
  const floor = rules[FLOORS[resource]] ?? 0;
  const afterLargestCut = (own ?? 0) * (1 - (rules.largestCut ?? 1));
  // Rounded first, or 30% of an hour would be a hair over 18 minutes, and become 19.
  const steps = Math.ceil(Math.round(Math.max(floor, afterLargestCut)) / STEPS[resource]);
  return {
    amount: Math.min(steps * STEPS[resource], own || Infinity, ceiling?.[resource] ?? Infinity),
    rail: floor >= afterLargestCut ? "floor" : "largest cut",
  };
}

function wholeOrNull(limits: Partial<Record<Resource, number>>): Amounts {
  return perResource((resource) => (limits[resource] === undefined ? null : Math.ceil(limits[resource])));
}
