import {
  isSucceeded,
  type LimitTally,
  type Quantiles,
  type TaskEvent,
  type TaskKey,
  taskKey,
  taskTypeOf,
} from "@runcast/contract";
import { type PerResource, perResource } from "../limits/record.ts";
import type { ModelSettings } from "../settings.ts";
import type { ModelSummary, Run } from "../state/journal.ts";
import { WorkflowState } from "../state/workflow-state.ts";
import { Knowledge } from "./knowledge.ts";

/** What release 0.1.0 stored. */
export interface Format1 {
  settings: ModelSettings;
  /** The checkpoint, and the journal's entries after it. */
  chunks: Iterable<string>;
  entries: Iterable<unknown>;
  /** The retained runs, in order of event time. */
  runs: Iterable<Run>;
  /** The workflows to take. */
  includes(workflow: string): boolean;
}

interface OldTrack {
  samples: number;
  model?: ModelSummary;
  heardAtMs?: number;
  changePointsMs: number[];
  limits?: PerResource<{ tally: LimitTally }>;
}

interface OldStart {
  key: TaskKey;
  event: TaskEvent;
  startedAtMs: number;
  predicted?: Quantiles;
}

type OldEntry =
  | ({ kind: "started" } & OldStart)
  | { kind: "finished"; key: TaskKey; run: Run; receivedAtMs: number }
  | { kind: "published"; key: TaskKey; model: ModelSummary }
  | { kind: "forgotten"; key: TaskKey };

/**
 * Learns the retained runs again, since the old context cannot be split by workflow. The old state gives what they do
 * not hold: counts of runs no longer retained, serving models, change points and running tasks.
 */
export function upgradeFromFormat1(old: Format1): Knowledge {
  const { tracks, starts } = readOldState(old);
  const workflows = new Map<string, WorkflowState>();
  const stateOf = (name: string) => workflows.get(name) ?? workflows.set(name, new WorkflowState()).get(name)!;
  for (const run of old.runs) {
    const { event, finishedAtMs: receivedAtMs } = run;
    const key = taskKey(event);
    if (old.includes(event.workflow))
      stateOf(event.workflow).apply({ kind: "finished", key, run, receivedAtMs, settings: old.settings });
  }
  for (const [key, { samples, model, heardAtMs, changePointsMs, limits }] of tracks) {
    const { workflow, task: name } = taskTypeOf(key);
    if (!old.includes(workflow)) continue;
    const task = stateOf(workflow).stateOf(name);
    Object.assign(task, { samples, lessons: samples, trainedAt: model?.trainedThroughOrdinal ?? 0, model, heardAtMs });
    task.drift.changePointsMs = changePointsMs;
    perResource((resource) => {
      const { tally } = task.limits[resource];
      Object.assign(tally, limits?.[resource].tally, {
        killed: Math.max(tally.killed, limits?.[resource].tally.killed ?? 0),
      });
    });
    stateOf(workflow).setTask(name, task);
  }
  for (const { key, event, startedAtMs, predicted } of starts.values()) {
    const entry = { key, event: { ...event, parents: undefined }, startedAtMs, predicted, context: {} };
    if (old.includes(event.workflow)) stateOf(event.workflow).apply({ kind: "started", ...entry });
  }
  return new Knowledge(old.settings, workflows);
}

function readOldState({ chunks, entries }: Format1) {
  const tracks = new Map<TaskKey, OldTrack>();
  const starts = new Map<string, OldStart>();
  const idOf = ({ workflow, id }: TaskEvent) => JSON.stringify([workflow, id]);
  for (const text of chunks) {
    const chunk = JSON.parse(text) as { tracks?: [TaskKey, OldTrack][]; starts?: OldStart[] };
    for (const [key, track] of chunk.tracks ?? []) tracks.set(key, track);
    for (const start of chunk.starts ?? []) starts.set(idOf(start.event), start);
  }
  for (const entry of entries as Iterable<OldEntry>) {
    const track = tracks.get(entry.key) ?? { samples: 0, changePointsMs: [] };
    if (entry.kind === "started") starts.set(idOf(entry.event), entry);
    if (entry.kind === "published") track.model = entry.model;
    if (entry.kind === "finished") {
      starts.delete(idOf(entry.run.event));
      const samples = track.samples + Number(isSucceeded(entry.run.event));
      tracks.set(entry.key, { ...track, samples, heardAtMs: entry.receivedAtMs });
    }
    if (entry.kind === "forgotten") {
      tracks.delete(entry.key);
      for (const [id, { key }] of starts) if (key === entry.key) starts.delete(id);
    }
  }
  return { tracks, starts };
}
