import type { TaskSpec } from "@runcast/contract";
import { type PerResource, perResource } from "../resources.ts";
import type { Behaviour } from "./behaviour.ts";
import { type Experience, likeness, newPool, type Pool } from "./experience.ts";
import { FAMILIARITY } from "./parameters.ts";
import { ownLimitRatio, type Precedent } from "./precedents.ts";
import { isId, type Novelty, noveltiesOf } from "./seen.ts";
import { hashOf, traitsOf } from "./traits.ts";

/** How far finished runs can be trusted to describe a request. It holds until the next event is learned. */
export interface Familiarity {
  /** Why it is unfamiliar, as a clause such as "no run had this version". Absent where it is familiar. */
  doubt?: string;
  /** Everything about it that is new to its task type, however slightly. */
  novelties: Novelty[];
  /** Where it was looked for: among its task type's runs, or its user's jobs of any name. */
  pool: Pool;
  /** Whether a run had the request's labels and own limits. */
  isLike: (precedent: Precedent) => boolean;
  /** Whether only the like runs of its own workflow run count. */
  isThisRunOnly: PerResource<boolean>;
}

const DISTRUST: Record<Behaviour, string> = {
  alike: "",
  unproven: "this workflow run has not yet shown that it is like earlier ones",
  slower: "this workflow run is slower than earlier ones",
  larger: "this workflow run is larger than earlier ones",
};

/**
 * The one notion of familiar. A request is familiar once a run with its user, labels, version, CPUs and own limits has
 * succeeded on an input of about its size or more. That run must be of the same workflow run, unless this one has
 * behaved like earlier ones, or has shown nothing yet while the request states a size.
 *
 * `isBold` is for a caller to whom a mistake is cheap. It trusts a workflow run until that proves larger, and any size
 * once a like task of that workflow run has finished.
 */
export function familiarityOf(experience: Experience, spec: TaskSpec, { isBold = false } = {}): Familiarity {
  const behaviour = spec.run === undefined ? undefined : experience.behaviourOf(spec.run);
  const ofType = judged(experience.ofType(spec.task) ?? newPool(), spec, behaviour, isBold);
  const jobs = ofType.doubt === undefined ? undefined : experience.ofUser(spec);
  if (!jobs) return ofType;
  // Many users give every job a new name. It takes many jobs with the same request to stand in for one of that name.
  const ofUser = judged(jobs, spec, behaviour, isBold);
  const isEnough = !isId(jobs.seen, "task") || jobs.precedents.filter(ofUser.isLike).length >= FAMILIARITY.manyRuns;
  return ofUser.doubt === undefined && isEnough ? { ...ofUser, novelties: ofType.novelties } : ofType;
}

function judged(pool: Pool, spec: TaskSpec, behaviour: Behaviour | undefined, isBold: boolean): Familiarity {
  const novelties = pool.seen.runs > 0 ? noveltiesOf(pool.seen, spec) : [];
  const sizes = Object.entries(traitsOf(spec).sizes).filter(([name]) => pool.seen.fields[name]?.range);
  const isThisRunOnly = perResource(
    (resource) =>
      behaviour === "larger" ||
      (behaviour === "slower" && resource === "seconds") ||
      (behaviour === "unproven" && sizes.length === 0 && !isBold),
  );
  const isLike = likeness(pool, spec);
  const run = hashOf(spec.run);
  const hasRun = (holds: (precedent: Precedent) => boolean) =>
    pool.precedents.findLast((each) => !each.killedBy && holds(each) && isLike(each)) !== undefined;
  const isTrusted = (precedent: Precedent) => !isThisRunOnly.memoryBytes || precedent.run === run;

  const doubtOf = () => {
    if (pool.seen.runs === 0) return "no run of this task has succeeded yet";
    if (!hasRun((each) => ownLimitRatio(Math.min, each, spec.limits) * FAMILIARITY.sameFactor >= 1))
      return (
        newLabelOf(pool, spec) ??
        `no run had these ${spec.limits?.seconds || spec.limits?.memoryBytes ? "own limits and " : ""}labels together`
      );
    if (!hasRun(isTrusted)) return `${DISTRUST[behaviour!]}, and no such task has finished in it`;
    if (isBold && run !== undefined && hasRun((each) => each.run === run)) return undefined;
    for (const [name, size] of sizes) {
      const reaches = (each: Precedent, side: number) => {
        const seen = each.sizes[name] ?? Number.NaN;
        return isTrusted(each) && side * (size - seen) <= (FAMILIARITY.beyondFactor - 1) * Math.abs(seen);
      };
      if (!hasRun((each) => reaches(each, 1))) return `${name} is well above that of any like run`;
      // Fewer bytes never need more. A lower value of another input may, such as a tolerance.
      if (!/bytes$/i.test(name) && !hasRun((each) => reaches(each, -1)))
        return `${name} is well below that of any like run`;
    }
    return undefined;
  };
  return { doubt: doubtOf(), novelties, pool, isLike, isThisRunOnly };
}

function newLabelOf({ seen }: Pool, spec: TaskSpec): string | undefined {
  for (const [name, value] of traitsOf(spec).labels)
    if (!isId(seen, name) && !seen.fields[name]?.values?.includes(value)) return `no run had this ${name}`;
  return undefined;
}
