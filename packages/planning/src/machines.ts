import {
  type Candidate,
  type MachineChoice,
  type MachineOption,
  type MachinesRequest,
  machinesRequestSchema,
} from "@runcast/contract";
import {
  adviseLimits,
  chanceWithin,
  type Distribution,
  type Forecast,
  mean,
  quantilesOf,
  rounded,
} from "@runcast/model";
import { checked, inSlices, type Oracle, PlanningError } from "./oracle.ts";

/** The midpoints of equally likely stretches, whose quantiles average to the mean. */
const MEAN_LEVELS = Array.from({ length: 200 }, (_, index) => (index + 0.5) / 200);
const CHANCE_DIGITS = 4;

/** Time, cost and chances for each candidate machine, and the best of them. */
export async function chooseMachine(params: unknown, oracle: Oracle): Promise<MachineChoice> {
  const request = checked(machinesRequestSchema, params);
  const names = namesOf(request.candidates);
  const candidates = await inSlices(request.candidates, oracle, async (slice, start) => {
    const forecasts = await oracle.forecasts(slice.map(({ machine }) => ({ ...request, machine })));
    const { killedAt = 0 } = adviseLimits(forecasts[0]!.experience, { ...request, goal: undefined }).memoryBytes;
    return slice.map((candidate, at) => ({
      name: names[start + at]!,
      ...appraise(candidate, forecasts[at]!, request, killedAt),
    }));
  });
  return { id: request.id, ...bestOf(candidates, request), candidates };
}

function namesOf(candidates: Candidate[]): string[] {
  const names = new Set<string>();
  for (const [index, { machine, name = machine.type ?? machine.host ?? machine.provider }] of candidates.entries()) {
    const field = `candidates.${index}.name`;
    if (name === undefined) throw new PlanningError(field, "is needed where the machine has no type, host or provider");
    if (names.has(name)) throw new PlanningError(field, `another candidate is also called ${JSON.stringify(name)}`);
    names.add(name);
  }
  return [...names];
}

function appraise(
  { machine, pricePerHour, startupSeconds, minimumBilledSeconds }: Candidate,
  { prediction: { basis, warnings }, seconds, peakMemoryBytes }: Forecast,
  { deadlineSeconds }: MachinesRequest,
  killedAtBytes: number,
): Omit<MachineOption, "name"> {
  if (!seconds) return { seconds: null, basis };
  const time: Distribution = { quantile: (level) => startupSeconds + seconds.quantile(level) };
  const cost: Distribution = {
    quantile: (level) => (Math.max(minimumBilledSeconds, time.quantile(level)) * pricePerHour) / 3600,
  };
  const quantiles = quantilesOf(time);
  let memoryChance: number | undefined;
  if (machine.memoryBytes) {
    const wasKilledWithAsMuch = killedAtBytes >= machine.memoryBytes;
    memoryChance = wasKilledWithAsMuch ? 0 : peakMemoryBytes && chanceOfAtMost(peakMemoryBytes, machine.memoryBytes);
  }
  return {
    seconds: quantiles.p50,
    quantiles,
    cost: rounded(mean(MEAN_LEVELS.map((level) => cost.quantile(level)))),
    costQuantiles: quantilesOf(cost),
    deadlineChance: deadlineSeconds === undefined ? undefined : chanceOfAtMost(time, deadlineSeconds),
    memoryChance,
    basis,
    warnings,
  };
}

function chanceOfAtMost(distribution: Distribution, bound: number): number {
  return Number(chanceWithin(distribution, bound).toFixed(CHANCE_DIGITS));
}

function bestOf(options: MachineOption[], { confidence, goal }: MachinesRequest): Omit<MachineChoice, "candidates"> {
  const chanceOf = ({ deadlineChance = 1, memoryChance = 1 }: MachineOption) => deadlineChance * memoryChance;
  const byCost = (a: MachineOption, b: MachineOption) => a.cost! - b.cost!;
  const byTime = (a: MachineOption, b: MachineOption) => a.seconds! - b.seconds!;
  const ranked = options
    .filter(({ seconds }) => seconds !== null)
    .sort((a, b) => (goal === "cost" ? byCost(a, b) || byTime(a, b) : byTime(a, b) || byCost(a, b)));
  if (ranked.length === 0) return { best: null, confident: false, reason: "nothing is known of this task" };

  const fitting = ranked.filter((option) => chanceOf(option) >= confidence);
  // A machine on which the task never ran looks average, so the smallest and cheapest would always win.
  const best = fitting.find(({ warnings }) => !warnings?.some((text) => text.startsWith("unseen-machine")));
  const superlative = goal === "cost" ? "the cheapest" : "the fastest";
  if (best) {
    const conditions = [
      ...(fitting.length < ranked.length ? ["likely enough to fit"] : []),
      ...(best === fitting[0] ? [] : ["on which this task has run"]),
    ];
    const field = conditions.length > 0 ? `those ${conditions.join(", ")}` : "all";
    return { best: best.name, confident: true, reason: `${superlative} of ${field}` };
  }
  if (fitting[0]) {
    return {
      best: fitting[0].name,
      confident: false,
      reason: `${superlative} that may fit, but this task never ran on it`,
    };
  }
  const memoryOf = ({ memoryChance = 1 }: MachineOption) => Number(memoryChance >= confidence);
  const [nearest] = ranked.sort((a, b) => chanceOf(b) - chanceOf(a) || memoryOf(b) - memoryOf(a) || byTime(a, b));
  return { best: nearest!.name, confident: false, reason: "none is likely enough to fit, and this one comes nearest" };
}
