import type { LimitsRequest, Prediction } from "@runcast/contract";
import { type Advice, type Limits, type PerResource, RESOURCES, type Resource } from "@runcast/model";
import type { LastAttempt } from "./retries.ts";

type Request = Pick<LimitsRequest, "limits" | "ceiling" | "machine">;

const NOUNS = { seconds: "time", memoryBytes: "memory" };
/** A doubt may quote an input's name, which can be long. */
const MAX_DOUBT_CHARACTERS = 300;

export function reasonFor(advice: PerResource<Advice>, { limits }: Request): string {
  const { seconds, memoryBytes } = advice;
  if (seconds.doubt && seconds.doubt === memoryBytes.doubt && !seconds.limit && !memoryBytes.limit) {
    const outcome = limits?.seconds || limits?.memoryBytes ? "The task keeps its own limits" : "There is no advice";
    return `${outcome}, because ${seconds.doubt.slice(0, MAX_DOUBT_CHARACTERS)}.`;
  }
  const memory = sentenceOn("memoryBytes", memoryBytes, limits?.memoryBytes);
  return `Memory ${memory}. Time ${sentenceOn("seconds", seconds, limits?.seconds)}.`;
}

function sentenceOn(resource: Resource, { by, doubt, runs, largestUse, killedAt }: Advice, own?: number): string {
  const verb = resource === "seconds" ? "took" : "used";
  const use = amountText(largestUse, resource);
  const history = runs === 1 ? `1 like run that ${verb} ${use}` : `${runs} like runs that ${verb} up to ${use}`;
  switch (by) {
    case "history":
      return `rests on ${history}`;
    case "enough":
      return `stays at ${own ? "its own limit" : "the highest limit so far"}, which was enough for ${history}`;
    case "kill":
      return `is raised after a kill at ${amountText(killedAt!, resource)}`;
    case "not-enforced":
      return `gets no advice, because its own limit is not enforced: it was passed by ${history}`;
    case "nothing": {
      const cause = doubt?.slice(0, MAX_DOUBT_CHARACTERS) ?? "too few like runs have reported it";
      return `${own ? "stays at its own limit" : "gets no advice"}, because ${cause}`;
    }
  }
}

export function retryReason({ endReason }: LastAttempt): string {
  if (endReason === "memory") return "The last attempt ran out of memory, so only the memory is raised.";
  if (endReason === "timeout") return "The last attempt ran out of time, so only the time is raised.";
  if (endReason) return "The last attempt was not killed at a limit, so the retry only undoes any cut.";
  return "It is not known why the last attempt failed, so both limits are raised.";
}

function amountText(amount: number, resource: Resource): string {
  if (resource === "memoryBytes")
    return amount < 2 ** 30 ? `${Math.ceil(amount / 2 ** 20)} MiB` : `${(amount / 2 ** 30).toFixed(1)} GiB`;
  if (amount < 120) return `${Math.ceil(amount)} s`;
  return amount < 7200 ? `${Math.ceil(amount / 60)} min` : `${(amount / 3600).toFixed(1)} h`;
}

/** For programs: a code for whatever is declined, raised or held down, and then the prediction's own warnings. */
export function warningsAbout(advice: PerResource<Advice>, limits: Limits, request: Request, prediction: Prediction) {
  const { ceiling, machine } = request;
  const warnings = new Set<string>();
  for (const resource of RESOURCES) {
    const { by, doubt, limit = 0, killedAt } = advice[resource];
    const noun = NOUNS[resource];
    if (by === "nothing" && doubt && prediction.samples > 0) warnings.add(`unfamiliar: ${doubt}`);
    else if (by === "nothing") warnings.add(`too-little-history: too few like runs have reported their ${noun}`);
    if (by === "kill") warnings.add(`raised-after-kill: a like run was killed at ${resource} ${killedAt}`);
    if (by === "enough" && request.limits?.[resource])
      warnings.add(`own-limit: limits.${resource} is kept, since nothing shows it to be too small`);
    if (limit > (ceiling?.[resource] || Infinity))
      warnings.add(`at-ceiling: the ${noun} limit is ceiling.${resource}, and the risk may be higher`);
  }
  if ((limits.memoryBytes ?? 0) > (machine?.memoryBytes || Infinity))
    warnings.add("exceeds-machine: the memory limit is above machine.memoryBytes");
  if (prediction.borrowedFrom && prediction.similarBy === "name") {
    const { workflow, task } = prediction.borrowedFrom;
    warnings.add(`other-name: there are runs of ${JSON.stringify(task)} in the workflow ${JSON.stringify(workflow)}`);
  }
  return [...warnings, ...(prediction.warnings ?? [])];
}
