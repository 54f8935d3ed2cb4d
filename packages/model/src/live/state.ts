import { type TaskKey, taskTypeOf } from "@runcast/contract";
import { MachineSpeeds, type SpeedFactor } from "../context/machine-speeds.ts";
import type { Sighting } from "../context/sightings.ts";
import { Timelines } from "../context/timelines.ts";
import { RunningTasks, type Start } from "./running.ts";
import type { Track } from "./track.ts";

const SNAPSHOT_VERSION = 1;
const ITEMS_PER_CHUNK = { tracks: 50, speeds: 2_000, sightings: 2_000, starts: 500 };

interface Chunk {
  header?: { version: number; sightingsSinceSweep: number; startsSinceSweep: number };
  tracks?: [TaskKey, Track][];
  speeds?: [string, SpeedFactor][];
  sightings?: Sighting[];
  starts?: Start[];
}

/** Nextflow names a task by its path of subworkflows, which differs between pipelines. The last part is the tool. */
function bareName(task: string): string {
  return task.slice(task.lastIndexOf(":") + 1).toLowerCase();
}

/** All that the fold holds, and its checkpoint. */
export class State {
  readonly tracks = new Map<TaskKey, Track>();
  readonly running = new RunningTasks();
  readonly timelines = new Timelines();
  speeds = new MachineSpeeds();
  readonly #namesakes = new Map<string, TaskKey[]>();

  /** Chunk by chunk, so that no more than one of them is ever unpacked. */
  static restore(texts: Iterable<string>): State {
    const state = new State();
    let version: number | undefined;
    for (const text of texts) {
      const { header, tracks = [], speeds = [], sightings = [], starts = [] } = JSON.parse(text) as Chunk;
      version ??= header?.version;
      if (version !== SNAPSHOT_VERSION) break;
      if (header) state.timelines.addedSinceSweep = header.sightingsSinceSweep;
      if (header) state.running.addedSinceSweep = header.startsSinceSweep;
      for (const [key, track] of tracks) state.setTrack(key, track);
      for (const [label, factor] of speeds) state.speeds.set(label, factor);
      for (const sighting of sightings) state.timelines.restore(sighting);
      for (const start of starts) state.running.restore(start);
    }
    if (version === SNAPSHOT_VERSION) return state;
    throw new Error(`The checkpoint has format ${version}, and this release reads ${SNAPSHOT_VERSION}`);
  }

  *snapshot(): Iterable<string> {
    const { timelines, running } = this;
    const header = {
      version: SNAPSHOT_VERSION,
      sightingsSinceSweep: timelines.addedSinceSweep,
      startsSinceSweep: running.addedSinceSweep,
    };
    yield JSON.stringify({ header });
    yield* chunksOf("tracks", this.tracks);
    yield* chunksOf("speeds", this.speeds.factors);
    yield* chunksOf("sightings", timelines.sightings());
    yield* chunksOf("starts", running.at(Number.NEGATIVE_INFINITY));
  }

  setTrack(key: TaskKey, track: Track): void {
    if (!this.tracks.has(key)) {
      const name = bareName(taskTypeOf(key).task);
      this.#namesakes.set(name, [...this.namesakesOf(name), key]);
    }
    this.tracks.set(key, track);
  }

  deleteTrack(key: TaskKey): void {
    const name = bareName(taskTypeOf(key).task);
    const others = this.namesakesOf(name).filter((other) => other !== key);
    if (others.length > 0) this.#namesakes.set(name, others);
    else this.#namesakes.delete(name);
    this.tracks.delete(key);
  }

  namesakesOf(task: string): readonly TaskKey[] {
    return this.#namesakes.get(bareName(task)) ?? [];
  }
}

function* chunksOf<Part extends keyof typeof ITEMS_PER_CHUNK>(
  part: Part,
  items: Iterable<NonNullable<Chunk[Part]>[number]>,
) {
  const chunk: unknown[] = [];
  for (const item of items) {
    if (chunk.push(item) === ITEMS_PER_CHUNK[part]) yield JSON.stringify({ [part]: chunk.splice(0) });
  }
  if (chunk.length > 0) yield JSON.stringify({ [part]: chunk });
}
