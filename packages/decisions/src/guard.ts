import type { GuardedLimits, LimitAdvice, LimitsRequest } from "@runcast/contract";
import { type Forecast, perResource, RESOURCES, type Resource } from "@runcast/model";
import { limitAdvice, pasteForms, wholeOrNull } from "@runcast/planning";
import type { Rules } from "./rails.ts";
import { limitsText } from "./wording.ts";

type Amounts = Pick<LimitAdvice, Resource>;

const FLOORS = { seconds: "floorSeconds", memoryBytes: "floorMemoryBytes" } as const;
const NOUNS = { seconds: "time", memoryBytes: "memory" };
/** Schedulers count in minutes and MiB. */
const STEPS = { seconds: 60, memoryBytes: 2 ** 20 };

const OFF_REASON = "Advice is switched off, so the task keeps its own limits.";

/** The advice within the guard rails. Whatever the mode, the answer's own limits are the ones to apply. */
export function guardedLimits(request: LimitsRequest, forecast: Forecast, rules: Rules): GuardedLimits {
  const { mode } = rules;
  const advised = withinRails(limitAdvice(request, forecast), request, forecast, rules);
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
    reason: `In log-only mode the task keeps its own limits. The advice was ${(seconds ?? memoryBytes) ? limitsText(advised) : "none"}.`,
    advice: { seconds, memoryBytes, reason, mode },
  };
}

function withinRails(advice: LimitAdvice, request: LimitsRequest, forecast: Forecast, rules: Rules): LimitAdvice {
  const least = perResource((resource) => leastAllowed(resource, request, rules));
  const raised = (amounts: Amounts) =>
    perResource((resource) => {
      const amount = amounts[resource];
      return amount === null ? undefined : Math.max(amount, least[resource].amount);
    });
  // Each pasted form adds its own engine's margins.
  const paste = () => pasteForms(raised(limitAdvice({ ...request, engine: undefined }, forecast)), request);
  const remarks = RESOURCES.filter((resource) => (advice[resource] ?? Infinity) < least[resource].amount).map(
    (resource) => `The guard rails' ${least[resource].rail} holds the ${NOUNS[resource]} limit up.`,
  );
  return {
    ...advice,
    ...wholeOrNull(raised(advice)),
    retries: advice.retries?.map(raised).map(wholeOrNull),
    paste: remarks.length > 0 ? paste() : advice.paste,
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
