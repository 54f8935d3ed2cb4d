import { type TaskKey, taskTypeOf } from "@runcast/contract";
import { MachineSpeeds, type SpeedFactor } from "../context/machine-speeds.ts";
import { type Sighting, Timelines } from "../context/timelines.ts";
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
export function bareName(task: string): string {
  return task.slice(task.lastIndexOf(":") + 1).toLowerCase();
}

/** All that the fold holds, and its checkpoint. */
export class State {
  readonly tracks = new Map<TaskKey, Track>();
  readonly running = new RunningTasks();
  timelines = new Timelines();
  speeds = new MachineSpeeds();
  readonly #namesakes = new Map<string, TaskKey[]>();

  static restore(texts: Iterable<string>): State {
    const state = new State();
    const chunks = Array.from(texts, (text) => JSON.parse(text) as Chunk);
    const header = chunks[0]?.header;
    if (header?.version !== SNAPSHOT_VERSION) {
      throw new Error(`The checkpoint has format ${header?.version}, and this release reads ${SNAPSHOT_VERSION}`);
    }
    for (const [key, track] of chunks.flatMap(({ tracks = [] }) => tracks)) state.setTrack(key, track);
    for (const start of chunks.flatMap(({ starts = [] }) => starts)) state.running.restore(start);
    state.running.addedSinceSweep = header.startsSinceSweep;
    state.speeds = new MachineSpeeds(chunks.flatMap(({ speeds = [] }) => speeds));
    state.timelines = Timelines.restore(
      chunks.flatMap(({ sightings = [] }) => sightings),
      header.sightingsSinceSweep,
    );
    return state;
  }

  *snapshot(): Iterable<string> {
    const { timelines, running } = this;
    const header = {
      version: SNAPSHOT_VERSION,
      sightingsSinceSweep: timelines.addedSinceSweep,
      startsSinceSweep: running.addedSinceSweep,
    };
    yield JSON.stringify({ header });
    yield* chunksOf("tracks", [...this.tracks]);
    yield* chunksOf("speeds", [...this.speeds.factors]);
    yield* chunksOf("sightings", timelines.sightings);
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

function* chunksOf<Part extends keyof typeof ITEMS_PER_CHUNK>(part: Part, items: Readonly<NonNullable<Chunk[Part]>>) {
  for (let at = 0; at < items.length; at += ITEMS_PER_CHUNK[part]) {
    yield JSON.stringify({ [part]: items.slice(at, at + ITEMS_PER_CHUNK[part]) });
  }
}
