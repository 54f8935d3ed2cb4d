import { DEFAULT_RISK, type LimitsRequest, type TaskSpec } from "@runcast/contract";
import type { Experience } from "../familiarity/experience.ts";
import { familiarityOf } from "../familiarity/familiarity.ts";
import { FAMILIARITY } from "../familiarity/parameters.ts";
import type { Precedent } from "../familiarity/precedents.ts";
import { hashOf, traitsOf } from "../familiarity/traits.ts";
import { largestOf } from "../numbers/statistics.ts";
import { type PerResource, perResource, type Resource } from "../resources.ts";
import { killsAmong } from "./kills.ts";
import { leastWasteLimit, limitAtRisk, roundedUp } from "./margin.ts";
import { KILLS, MARGINS } from "./parameters.ts";
import { usesAtSize } from "./sizes.ts";

type Request = TaskSpec & Partial<Pick<LimitsRequest, "risk" | "goal">>;

/** One limit, and what decided it. */
export interface Advice {
  /** Absent where there is nothing to go by. */
  limit?: number;
  /** `enough`: the margin stopped at a limit that like runs have fitted in. `not-enforced`: they pass it and succeed. */
  by: "history" | "enough" | "kill" | "not-enforced" | "nothing";
  /** Why no run is trusted, as a clause. */
  doubt?: string;
  /** The like runs that it rests on, and the most that one of them used. */
  runs: number;
  largestUse: number;
  /** A limit that is known to be enough, which no further margin should pass. */
  enough?: number;
  /** The highest limit at which this work, or one of the latest like runs, was killed. */
  killedAt?: number;
}

/** Only runs that ended before `beforeMs` count. */
export function adviseLimits(experience: Experience, request: Request, beforeMs = Infinity): PerResource<Advice> {
  const task = {
    subject: hashOf(request.subject),
    sizes: traitsOf(request).sizes,
    upstreamBytes: experience.upstream.bytesOf(request, beforeMs),
  };
  const run = hashOf(request.run);
  const cautious = familiarityOf(experience, request);
  const like = cautious.pool.precedents.filter((each) => each.atMs < beforeMs && cautious.isLike(each));
  const kills = killsAmong(like, task);
  // A subject that has run many times, such as a table, has a history of its own.
  const ofSubject = like.filter(({ subject }) => subject !== undefined && subject === task.subject);
  const history = new Set(ofSubject.map((each) => each.run ?? each)).size >= FAMILIARITY.manyRuns ? ofSubject : like;
  const { risk = DEFAULT_RISK } = request;

  return perResource((resource) => {
    const isBold = request.goal === "least-waste" && resource === "memoryBytes";
    const familiarity = isBold ? familiarityOf(experience, request, { isBold }) : cautious;
    const doubt = familiarity.doubt ?? kills.doubt;
    const own = request.limits?.[resource] ?? 0;
    const isTrusted = (each: Precedent) => !familiarity.isThisRunOnly[resource] || each.run === run;
    const runs = doubt
      ? []
      : history.filter((each) => !each.killedBy && each[resource] !== undefined && isTrusted(each));
    let advice: Advice = { by: "nothing", doubt, runs: 0, largestUse: 0 };
    // One run is enough at the default risk, and a tenth of that risk takes ten.
    if (runs.length >= Math.max(1, Math.round(DEFAULT_RISK / risk))) {
      const uses = usesAtSize(runs, resource, task, isBold);
      const share = resource === "memoryBytes" ? MARGINS.memoryRiskShare : 1 - MARGINS.memoryRiskShare;
      const safe = isBold ? leastWasteLimit(uses, own) : limitAtRisk(uses, resource, share * risk);
      const jobs = resource === "seconds" ? experience.ofUser(request)?.precedents : undefined;
      const least = jobs ? own * shareToKeep(jobs, runs.length, risk, beforeMs) : 0;
      advice = withOthersKills(Math.max(safe, least), kills.latestAt(resource), runs, uses, resource);
      // A heap or the page cache fills whatever it is given, so memory must not climb above every limit so far.
      const enough = own || (resource === "memoryBytes" ? familiarity.pool.highestMemoryLimit : undefined);
      if (enough) advice = heldTo(enough, own > 0, advice, runs, uses, resource);
    }
    // Where every run has been killed, the first one's limit is all that there is to go by.
    const given =
      own || (like.every(({ killedBy }) => killedBy) && like.find((each) => each[resource])?.[resource]) || 0;
    // A task that does not name its work may be the retry of any that was killed.
    const killedAt = kills.ofWorkAt(resource) ?? (given ? kills.latestAt(resource) : 0);
    return withOwnKill(advice, killedAt, given);
  });
}

/**
 * A batch job's first runs are often short trials, and its time limit is its user's own estimate. Until it has run often
 * enough to show the risk, it keeps as much of that limit as any of the user's jobs has needed of its own.
 */
function shareToKeep(jobs: Precedent[], likeRuns: number, risk: number, beforeMs: number): number {
  const shares = (likeRuns * risk < 1 ? jobs : [])
    .filter(({ atMs, killedBy }) => atMs < beforeMs && !killedBy)
    .map(({ seconds, ownLimits, limits }) => seconds! / (ownLimits?.seconds || limits?.seconds || Infinity));
  return Math.min(1, largestOf(shares, 1 / likeRuns));
}

/** Another task's kill stands for a run that needed twice its limit, until a success shows how much it was. */
function withOthersKills(
  safe: number,
  killedAt: number,
  runs: Precedent[],
  uses: number[],
  resource: Resource,
): Advice {
  const largestUse = largestOf(runs.map((run) => run[resource]!));
  const forKill = Math.min(2 * killedAt, KILLS.mostFactor * largestUse);
  const limit = roundedUp(Math.max(safe, forKill), resource, uses);
  return { limit, runs: runs.length, largestUse, killedAt, by: forKill > safe ? "kill" : "history" };
}

/** Caution alone never passes a limit that has been enough. That takes a kill there, or a run that needed more. */
function heldTo(
  enough: number,
  isOwn: boolean,
  advice: Advice,
  runs: Precedent[],
  uses: number[],
  resource: Resource,
): Advice {
  const peak = Math.min(largestOf(uses), advice.largestUse);
  // A run that succeeded needed no more than its limit, whatever was measured.
  const neededMore = (run: Precedent) => Math.min(peak, run[resource]!, run.limits?.[resource] || Infinity) > enough;
  if (advice.killedAt! >= enough || runs.some(neededMore)) return advice;
  // Asking for more would gain nothing here, and might be more than a node has.
  if (isOwn && peak > enough) return { ...advice, limit: undefined, by: "not-enforced" };
  if (peak > FAMILIARITY.sameFactor * enough) return advice;
  return advice.limit! > enough ? { ...advice, limit: enough, enough, by: "enough" } : { ...advice, enough };
}

/** Work that was killed gets its own limit back. If that was what killed it, it gets twice as much. */
function withOwnKill(advice: Advice, killedAt: number, own: number): Advice {
  const usual = advice.limit ?? own;
  if (killedAt === 0) return advice;
  const doubled = Math.min(2 * killedAt, KILLS.mostFactor * usual);
  const limit = own > killedAt ? own : Math.max(own, doubled);
  return limit > usual ? { ...advice, limit, by: "kill", killedAt, enough: own } : { ...advice, killedAt };
}
