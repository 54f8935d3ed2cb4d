import {
  DEFAULT_RISK,
  type LimitAdvice,
  type LimitsRequest,
  limitsRequestSchema,
  type Parsed,
  parseWith,
  withoutNulls,
} from "@runcast/contract";
import {
  type Advice,
  adviseLimits,
  type Forecast,
  type Limits,
  type PerResource,
  perResource,
  RESOURCES,
} from "@runcast/model";
import { withEngineMargins } from "./engine-margins.ts";
import { pasteForms } from "./paste.ts";

const WORDS = { seconds: "time", memoryBytes: "memory" };

export function parseLimitsRequest(value: unknown): Parsed<LimitsRequest> {
  return parseWith(limitsRequestSchema, withoutNulls(value));
}

/** The wall time and memory to request, with the reasons for whatever is declined, raised or held down. */
export function limitAdvice(given: Omit<LimitsRequest, "risk"> & { risk?: number }, forecast: Forecast): LimitAdvice {
  const request = { ...given, risk: given.risk ?? DEFAULT_RISK };
  const { id, risk, engine } = request;
  const { prediction, demands } = forecast;
  const advice = adviseLimits(demands, request);
  const first = perResource((resource) => advice[resource].limit);
  const forEngine = (limits: Limits) => {
    const amounts = engine ? withEngineMargins(engine, limits, request) : limits;
    return perResource((resource) => (amounts[resource] === undefined ? null : Math.ceil(amounts[resource])));
  };
  const attempts = Math.max(...RESOURCES.map((resource) => advice[resource].retries.length));
  const retries = Array.from({ length: attempts }, (_, at) =>
    forEngine(perResource((resource) => advice[resource].retries[at])),
  );
  const warnings = warningsAbout(advice, request, forecast);
  return {
    id,
    risk,
    ...forEngine(first),
    reason: warnings[0] ?? `These limits rest on ${prediction.samples} runs.`,
    retries: attempts > 0 ? retries : undefined,
    paste: pasteForms(first, request),
    basis: prediction.basis,
    samples: prediction.samples,
    track: perResource((resource) => ({ ...demands[resource].record.tally })),
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

function warningsAbout(advice: PerResource<Advice>, { machine }: LimitsRequest, forecast: Forecast): string[] {
  const { prediction, demands } = forecast;
  const warnings: string[] = [];
  for (const resource of RESOURCES) {
    const { runsNeeded, boundBy } = advice[resource];
    const { record, killedAt } = demands[resource];
    const word = WORDS[resource];
    if (runsNeeded) {
      const progress =
        record.measured < runsNeeded ? `there are ${record.measured}` : "the model has yet to learn them";
      warnings.push(`too-little-history: a ${word} limit takes ${runsNeeded} runs with their ${word}, and ${progress}`);
    }
    if (boundBy === "kill") warnings.push(`raised-after-kill: the same work was killed at ${resource} ${killedAt}`);
    if (boundBy === "own-limit")
      warnings.push(`own-limit: limits.${resource} is kept, since nothing shows it to be too small`);
    if (boundBy === "ceiling")
      warnings.push(`at-ceiling: the ${word} limit is ceiling.${resource}, and the risk may be higher`);
  }
  if ((advice.memoryBytes.limit ?? 0) > (machine?.memoryBytes || Infinity))
    warnings.push("exceeds-machine: the memory limit is above machine.memoryBytes");
  if (prediction.borrowedFrom && prediction.similarBy === "name") {
    const { workflow, task } = prediction.borrowedFrom;
    warnings.push(`other-name: there are runs of ${JSON.stringify(task)} in the workflow ${JSON.stringify(workflow)}`);
  }
  return [...warnings, ...(prediction.warnings ?? [])];
}
