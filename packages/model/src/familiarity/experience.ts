import type { LimitTally, TaskEvent, TaskSpec } from "@runcast/contract";
import { setLatest } from "../numbers/collections.ts";
import type { PerResource } from "../resources.ts";
import { type Behaviour, behaviourFrom, noteVerdict, noVerdicts, type RunVerdicts } from "./behaviour.ts";
import { FAMILIARITY, KEPT } from "./parameters.ts";
import { ownLimitRatio, type Precedent, precedentOf, withPrecedent } from "./precedents.ts";
import { isId, noteSeen, type Seen } from "./seen.ts";
import { shortHash, traitsOf } from "./traits.ts";
import { type Growth, UpstreamSizes } from "./upstream.ts";

/** The finished runs of one task type, or of one user's batch jobs whatever their names. Plain JSON. */
export interface Pool {
  seen: Seen;
  /** The latest, oldest first. */
  precedents: Precedent[];
  /** The highest memory limit under which a run has ever succeeded. */
  highestMemoryLimit?: number;
  track?: PerResource<LimitTally>;
}

export type SavedExperience =
  | { task: string; pool: Pool }
  | { user: string; pool: Pool }
  | { run: string; verdicts: RunVerdicts }
  | { subjects: [number, Growth][] };

export const newPool = (): Pool => ({ seen: { runs: 0, fields: {} }, precedents: [] });

/** A batch job belongs to a user, and to no workflow run. */
export const batchUserOf = ({ inputs, run }: TaskSpec) => (run === undefined ? inputs?.user?.toString() : undefined);

/** What one workflow's finished runs were like. No model has a part in it. */
export class Experience {
  readonly upstream = new UpstreamSizes();
  readonly #types = new Map<string, Pool>();
  readonly #users = new Map<string, Pool>();
  /** The latest workflow runs, oldest first. */
  readonly #runs = new Map<string, RunVerdicts>();

  /** `hasType` is false for a name that is not yet kept as a task type. */
  learn(event: TaskEvent, atMs: number, hasType: boolean): void {
    const precedent = precedentOf(event, atMs, this.upstream);
    if (!precedent) return;
    this.upstream.learn(event, atMs, precedent.ioBytes);
    const add = (pool = newPool()) => {
      pool.precedents = withPrecedent(pool.precedents, precedent);
      if (precedent.killedBy) return pool;
      noteSeen(pool.seen, event);
      pool.highestMemoryLimit = Math.max(pool.highestMemoryLimit ?? 0, event.limits?.memoryBytes ?? 0) || undefined;
      return pool;
    };
    const user = batchUserOf(event);
    if (user !== undefined) setLatest(this.#users, user, add(this.#users.get(user)), KEPT.users);
    if (!hasType) return;
    const pool = add(this.#types.get(event.task));
    this.#types.set(event.task, pool);
    if (event.run === undefined || precedent.killedBy) return;

    const isLike = likeness(pool, event);
    const isOther = (other: Precedent) => other.run !== precedent.run && !other.killedBy;
    const like = pool.precedents.filter((other) => isOther(other) && isLike(other));
    // Test runs have other CPUs and limits, and still show that this run is larger.
    const earlier = like.length > 0 ? like : pool.precedents.filter(isOther);
    const verdicts = this.#runs.get(event.run) ?? noVerdicts();
    if (earlier.length > 0) noteVerdict(verdicts, shortHash(event.task), precedent, earlier);
    setLatest(this.#runs, event.run, verdicts, KEPT.workflowRuns);
  }

  ofType(task: string): Pool | undefined {
    return this.#types.get(task);
  }

  ofUser(spec: TaskSpec): Pool | undefined {
    const user = batchUserOf(spec);
    return user === undefined ? undefined : this.#users.get(user);
  }

  /** A workflow whose runs have long been alike needs no proof from the next. A run of one task could give none. */
  behaviourOf(run: string): Behaviour {
    const behaviour = behaviourFrom(this.#runs.get(run) ?? noVerdicts(), FAMILIARITY.provingTasks);
    if (behaviour !== "unproven" || this.#runs.size < FAMILIARITY.manyRuns) return behaviour;
    const latest = [...this.#runs.values()].slice(-FAMILIARITY.manyRuns);
    return latest.every((verdicts) => behaviourFrom(verdicts, 1) === "alike") ? "alike" : "unproven";
  }

  /** Without a task, it forgets the jobs that are kept by user, among which are the names used only once. */
  forget(task?: string): void {
    if (task === undefined) return this.#users.clear();
    this.#types.delete(task);
    const name = traitsOf({ workflow: "", task }).labels.get("task")!;
    for (const pool of this.#users.values())
      pool.precedents = pool.precedents.filter(({ labels }) => !labels.includes(name));
  }

  *saved(): Iterable<SavedExperience> {
    for (const [task, pool] of this.#types) yield { task, pool };
    for (const [user, pool] of this.#users) yield { user, pool };
    for (const [run, verdicts] of this.#runs) yield { run, verdicts };
    yield { subjects: [...this.upstream.subjects] };
  }

  restore(saved: SavedExperience): void {
    if ("task" in saved) this.#types.set(saved.task, saved.pool);
    else if ("user" in saved) this.#users.set(saved.user, saved.pool);
    else if ("run" in saved) this.#runs.set(saved.run, saved.verdicts);
    else for (const [key, growth] of saved.subjects) this.upstream.subjects.set(key, growth);
  }
}

/**
 * A like run had each label that the request states, and no higher own limits. Lower ones count because an event
 * without `ownLimits` may have run under our cut.
 */
export function likeness({ seen }: Pool, spec: TaskSpec): (precedent: Precedent) => boolean {
  const wanted: number[] = [];
  for (const [name, value] of traitsOf(spec).labels) if (!isId(seen, name)) wanted.push(value);
  const { limits } = spec;
  return (precedent) =>
    hasAll(precedent.labels, wanted) &&
    (!limits || ownLimitRatio(Math.max, precedent, limits) <= FAMILIARITY.sameFactor);
}

/** Plain loops, because every event is compared with hundreds of runs. */
function hasAll(labels: number[], wanted: number[]): boolean {
  for (let each = 0; each < wanted.length; each++) {
    let at = labels.length - 1;
    while (at >= 0 && labels[at] !== wanted[each]) at--;
    if (at < 0) return false;
  }
  return true;
}
