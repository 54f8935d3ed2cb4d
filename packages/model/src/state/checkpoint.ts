import { Pieces, type SavedPieces } from "../context/pieces.ts";
import type { Slowness } from "../context/run-slowness.ts";
import type { SimilarRecord } from "../context/similar-jobs.ts";
import type { SavedRun } from "../context/timelines.ts";
import type { SavedExperience } from "../familiarity/experience.ts";
import type { SavedRunLog } from "../workflow-runs/run-log.ts";
import type { RunsHeader } from "../workflow-runs/workflow-runs.ts";
import { Clocks, type SavedClocks } from "./clocks.ts";
import type { Start, Submission } from "./running.ts";
import type { TaskState } from "./task-state.ts";
import { type OneOff, WorkflowState } from "./workflow-state.ts";

const FORMAT = 3;
const ITEMS_PER_CHUNK = {
  tasks: 50,
  oneOffs: 1_000,
  experience: 10,
  slowness: 20,
  finished: 2_000,
  queued: 500,
  starts: 500,
  runLogs: 4,
};

/** A checkpoint is a header, then for each workflow a chunk that names it and the chunks of its lists. */
interface Chunk {
  header?: { version: number };
  workflow?: {
    name: string;
    clocks: SavedClocks;
    coverage: TaskState["coverage"];
    similar: SimilarRecord;
    pieces: SavedPieces;
    sweepAt: number;
    runs: RunsHeader;
  };
  tasks?: [string, TaskState][];
  oneOffs?: [string, OneOff][];
  experience?: SavedExperience[];
  slowness?: [number, Slowness][];
  finished?: SavedRun[];
  queued?: Submission[];
  starts?: Start[];
  runLogs?: SavedRunLog[];
}

export function* writeCheckpoint(workflows: ReadonlyMap<string, WorkflowState>): Iterable<string> {
  yield JSON.stringify({ header: { version: FORMAT } });
  for (const [name, { clocks, coverage, tasks, oneOffs, experience, context, queued, running, runs }] of workflows) {
    const { timelines, slowness, similar, pieces } = context;
    yield JSON.stringify({
      workflow: { name, clocks, coverage, similar, pieces, sweepAt: timelines.sweepAt, runs: runs.header },
    });
    yield* chunksOf("tasks", tasks);
    yield* chunksOf("oneOffs", oneOffs);
    yield* chunksOf("experience", experience.saved());
    yield* chunksOf("slowness", slowness.runs);
    yield* chunksOf("finished", timelines.saved());
    yield* chunksOf("queued", queued.all());
    yield* chunksOf("starts", running.all());
    yield* chunksOf("runLogs", runs.saved());
  }
}

/** Chunk by chunk, so that no more than one of them is ever unpacked. */
export function readCheckpoint(texts: Iterable<string>): Map<string, WorkflowState> {
  const workflows = new Map<string, WorkflowState>();
  let state = new WorkflowState();
  let version: number | undefined;
  for (const text of texts) {
    const {
      header,
      workflow,
      tasks = [],
      oneOffs = [],
      experience = [],
      slowness = [],
      finished = [],
      queued = [],
      starts = [],
      runLogs = [],
    } = JSON.parse(text) as Chunk;
    version ??= header?.version;
    if (version !== FORMAT) break;
    if (workflow) {
      workflows.set(workflow.name, (state = new WorkflowState()));
      state.clocks = new Clocks(workflow.clocks);
      state.runs.header = workflow.runs;
      state.coverage = workflow.coverage;
      state.context.pieces = new Pieces(workflow.pieces);
      state.context.similar = workflow.similar;
      state.context.timelines.sweepAt = workflow.sweepAt;
    }
    for (const [name, task] of tasks) state.setTask(name, task);
    for (const [name, oneOff] of oneOffs) state.oneOffs.set(name, oneOff);
    for (const saved of experience) state.experience.restore(saved);
    for (const [scope, run] of slowness) state.context.slowness.runs.set(scope, run);
    for (const run of finished) state.context.timelines.add(run);
    for (const submission of queued) state.queued.add(submission);
    for (const start of starts) state.running.start(start);
    for (const run of runLogs) state.runs.restore(run);
  }
  if (version === FORMAT) return workflows;
  throw new Error(`The checkpoint has format ${version}, and this release reads ${FORMAT}`);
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
