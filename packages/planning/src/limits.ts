import {
  type LimitAdvice,
  type LimitsRequest,
  limitsRequestSchema,
  type Parsed,
  parseWith,
  withoutNulls,
} from "@runcast/contract";
import { adviseLimits, type Forecast, perResource, RESOURCES } from "@runcast/model";
import { pasteForms } from "./paste.ts";

const WORDS = { seconds: "time", memoryBytes: "memory" };

export function parseLimitsRequest(value: unknown): Parsed<LimitsRequest> {
  return parseWith(limitsRequestSchema, withoutNulls(value));
}

/** The wall time and memory to request, with the reasons for whatever is declined or raised. */
export function limitAdvice({ id, risk, machine }: LimitsRequest, { prediction, demands }: Forecast): LimitAdvice {
  const advice = adviseLimits(demands, risk);
  const limits = perResource((resource) => advice[resource].limit);
  const warnings: string[] = [];
  for (const resource of RESOURCES) {
    const { runsNeeded, isRaisedByKill } = advice[resource];
    const { measured, killedAt } = demands[resource];
    const word = WORDS[resource];
    if (runsNeeded) {
      const progress = measured < runsNeeded ? `there are ${measured}` : "the model has yet to learn them";
      warnings.push(`too-little-history: a ${word} limit takes ${runsNeeded} runs with their ${word}, and ${progress}`);
    }
    if (isRaisedByKill) warnings.push(`raised-after-kill: the same work was killed at ${resource} ${killedAt}`);
  }
  if (limits.memoryBytes && machine?.memoryBytes && limits.memoryBytes > machine.memoryBytes) {
    warnings.push("exceeds-machine: the memory limit is above machine.memoryBytes");
  }
  if (prediction.borrowedFrom) {
    const { workflow, task } = prediction.borrowedFrom;
    warnings.push(`other-name: there are runs of ${JSON.stringify(task)} in the workflow ${JSON.stringify(workflow)}`);
  }
  warnings.push(...(prediction.warnings ?? []));
  return {
    id,
    risk,
    seconds: limits.seconds ?? null,
    memoryBytes: limits.memoryBytes ?? null,
    paste: pasteForms(limits),
    basis: prediction.basis,
    samples: prediction.samples,
    track: perResource((resource) => demands[resource].tally),
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}
