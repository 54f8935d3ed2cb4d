import type { Precedent } from "../familiarity/precedents.ts";
import { largestOf } from "../numbers/statistics.ts";
import type { Resource } from "../resources.ts";
import { KILLS } from "./parameters.ts";

type Work = Pick<Precedent, "subject" | "sizes">;

const namesWork = ({ subject, sizes }: Work) => subject !== undefined || Object.keys(sizes).length > 0;

const isSameWork = (work: Work, other: Work) =>
  work.subject === other.subject &&
  namesWork(work) &&
  Object.entries(work.sizes).every(([name, size]) => other.sizes[name] === size);

/** The kills among some like runs, oldest first, that no later success has explained. */
export function killsAmong(like: Precedent[], work: Work) {
  const unexplained = (runs: Precedent[], explains: (kill: Precedent, success: Precedent) => boolean) =>
    runs.filter((kill, at) => kill.killedBy && !runs.slice(at).some((run) => !run.killedBy && explains(kill, run)));
  const usedAsMuch = (kill: Precedent, run: Precedent) => (run[kill.killedBy!] ?? 0) >= kill[kill.killedBy!]!;
  const latestRuns = like.slice(-KILLS.latestRuns);
  const latest = unexplained(latestRuns, (kill, run) => isSameWork(kill, run) || usedAsMuch(kill, run));
  const ofWork = unexplained(
    like.filter((run) => isSameWork(work, run)),
    () => true,
  );
  const highest = (kills: Precedent[], resource: Resource) =>
    largestOf(
      kills.map((kill) => kill[resource] ?? 0),
      0,
    );
  const hasChanged = latest.length >= KILLS.changedAt;
  return {
    doubt: hasChanged ? `${latest.length} of the latest ${latestRuns.length} like runs were killed` : undefined,
    /** The highest limit that killed one of the latest runs, or 0. */
    latestAt: (resource: Resource) => highest(latest, resource),
    /** The same for this very work. Undefined where neither a subject nor a size names it. */
    ofWorkAt: (resource: Resource) => (namesWork(work) ? highest(ofWork, resource) : undefined),
  };
}
