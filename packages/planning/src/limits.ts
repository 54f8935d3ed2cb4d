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
  type Experience,
  type Forecast,
  type Limits,
  type PerResource,
  perResource,
  trackOf,
} from "@runcast/model";
import { withEngineMargins } from "./engine-margins.ts";
import { reasonFor, retryReason, warningsAbout } from "./limit-wording.ts";
import { pasteForms } from "./paste.ts";
import { limitsForRetry, retryLadder } from "./retries.ts";

export type LimitsQuestion = Omit<LimitsRequest, "risk"> & { risk?: number };

/** What Slurm or a shell calls a job that its user has not named. */
const DEFAULT_JOB_NAME = /^(wrap|sbatch|srun|salloc|interactive|allocation|job|(ba|da|z|c|tc|k|fi)?sh)$/;

export function parseLimitsRequest(value: unknown): Parsed<LimitsRequest> {
  return parseWith(limitsRequestSchema, withoutNulls(value));
}

/** The wall time and memory to request, and why. Where there is no advice, the task's own limit stands. */
export function limitAdvice(
  request: LimitsQuestion,
  forecast: Pick<Forecast, "prediction" | "experience">,
): LimitAdvice {
  const { id, risk = DEFAULT_RISK, engine, ceiling, lastAttempt } = request;
  const advice = adviceFor(request, forecast.experience);
  const own = perResource((resource) => request.limits?.[resource] || undefined);
  const withinCeiling = (limits: Limits) =>
    perResource((resource) => limits[resource] && Math.min(limits[resource], ceiling?.[resource] || Infinity));
  const first = withinCeiling(
    perResource((resource) =>
      advice[resource].by === "not-enforced" ? undefined : (advice[resource].limit ?? own[resource]),
    ),
  );
  const enough = perResource((resource) => advice[resource].enough || own[resource]);
  // A retry starts from limits that had the engine's margins in them already.
  const retry = lastAttempt && withinCeiling(limitsForRetry(lastAttempt, own, first));
  const [forTask, bounds] = retry ? [retry, { limits: retry }] : [first, { limits: enough, ceiling }];
  const limits = engine ? withEngineMargins(engine, forTask, bounds) : forTask;
  const paste = pasteForms(forTask, bounds);
  const warnings = warningsAbout(advice, limits, request, forecast.prediction);
  return {
    id,
    risk,
    ...wholeOrNull(limits),
    reason: lastAttempt ? retryReason(lastAttempt) : reasonFor(advice, request),
    retries: paste && retryLadder(limits, own).map(withinCeiling).map(wholeOrNull),
    paste,
    basis: forecast.prediction.basis,
    samples: forecast.prediction.samples,
    track: trackOf(forecast.experience, request.task),
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

function adviceFor(request: LimitsQuestion, experience: Experience): PerResource<Advice> {
  const isBatchJob = request.engine === "slurm" || request.inputs?.user !== undefined;
  if (!isBatchJob || !DEFAULT_JOB_NAME.test(request.task)) return adviseLimits(experience, request);
  const doubt = `"${request.task}" is a default name that says nothing of the work (--job-name gives another)`;
  return perResource(() => ({ by: "nothing", doubt, runs: 0, largestUse: 0 }));
}

export function wholeOrNull(limits: Limits): PerResource<number | null> {
  return perResource((resource) => (limits[resource] === undefined ? null : Math.ceil(limits[resource])));
}
