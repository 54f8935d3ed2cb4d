import type { SucceededEvent, TaskSpec } from "@runcast/contract";
import { type Context, PIECE_FEATURE } from "../features/features.ts";
import { type ModelSettings, parametersOf, usesContext } from "../settings.ts";
import { addGroup, groupsOf, typeKey } from "./own-history.ts";
import { Pieces } from "./pieces.ts";
import { RunSlowness } from "./run-slowness.ts";
import { learnFromSimilar, type SimilarRecord, similarKeys } from "./similar-jobs.ts";
import { Timelines } from "./timelines.ts";
import { addUpstream, idKey, scopeFor, scopeOf, upstreamKeys } from "./upstream.ts";

export interface Viewpoint {
  /** Only runs that finished strictly before this are known. */
  beforeMs: number;
  /** Without timestamps, what came earlier in a file says nothing of what a request will find. */
  isTimed: boolean;
}

/** How a succeeded run enters the context. */
export interface Placement {
  atMs: number;
  /** When it would have been asked about. Absent where it has no timestamps. */
  askedAtMs?: number;
  /** The task type whose history it goes to, which for a one-off name is not its own. */
  keptUnder: string;
  /** Succeeded runs that its name had before. */
  earlierRuns: number;
}

/** What one workflow's finished runs tell its later tasks. No model has a part in it. */
export class WorkflowContext {
  readonly timelines = new Timelines();
  readonly slowness = new RunSlowness();
  pieces = new Pieces();
  similar: SimilarRecord = {};

  of(spec: TaskSpec, view: Viewpoint, settings: ModelSettings): Context {
    const { timelines } = this;
    const context: Context = {};
    const scope = scopeFor(timelines, spec, view.beforeMs);
    if (usesContext(settings, "upstream")) addUpstream(context, timelines, spec, scope, view.beforeMs);
    if (!view.isTimed) return context;
    const piece = usesContext(settings, "pieces") ? this.pieces.numberOf(spec.id) : undefined;
    if (piece !== undefined) context[PIECE_FEATURE] = piece;
    const groups = groupsOf(spec);
    const P = parametersOf(settings);
    // The first group is the task type's latest runs, which the level follows.
    for (const group of groups.slice(1))
      if (usesContext(settings, group.kind))
        addGroup(context, timelines, group, view.beforeMs, group.isClose ? P.closeRuns : P.likeRuns);
    if (usesContext(settings, "slowness")) this.slowness.addTo(context, timelines, scope, groups, view.beforeMs);
    return context;
  }

  knowsAll(ids: string[]): boolean {
    return ids.every((id) => this.timelines.line(idKey(id)).length > 0);
  }

  add(event: SucceededEvent, { atMs, askedAtMs, keptUnder, earlierRuns }: Placement): void {
    const { timelines } = this;
    const { task, run, durationSeconds: seconds, usage = {} } = event;
    const groups = groupsOf(event);
    const scope = scopeOf(run);
    const isPaced = run !== undefined && askedAtMs !== undefined && !event.wholeRun;
    const slowness = isPaced ? this.slowness.learn(timelines, scope, groups, seconds, atMs) : 0;
    if (earlierRuns === 0) learnFromSimilar(this.similar, timelines, event, askedAtMs ?? Infinity, seconds);
    // A pipeline's usual tasks are no guide to new names, and would only take room.
    const similar = earlierRuns === 0 || event.inputs?.user !== undefined ? similarKeys(event) : [];
    const keys = [typeKey(keptUnder), ...groups.map(({ key }) => key), ...similar.map(([, key]) => key)];
    const { cpuSeconds = usage.userCpuSeconds ?? null, readBytes = null, writeBytes = null } = usage;
    const fields = [atMs, seconds, cpuSeconds, readBytes, writeBytes, scope, slowness];
    timelines.add([task, fields, [...keys, ...upstreamKeys(timelines, event)]]);
  }
}
