import { type Quantiles, type TaskEvent, type TaskKey, taskKey, taskTypeOf } from "@runcast/contract";
import { type FactsFromStarts, isOneOffKey, type Notice, statedSpan, workflowOf } from "@runcast/model";

// The parts of formats 1 and 2 that an upgrade reads. These types describe stored data, so they never change.

interface OldStart {
  event: TaskEvent;
  startedAtMs: number;
  predicted?: Quantiles;
}

export interface OldRunLog {
  facts: FactsFromStarts & {
    name: string;
    firstMs: number;
    isAnnounced?: true;
    closed?: { atMs: number; hasFailed: boolean };
    deadlineMs?: number;
  };
  types: { task: string }[];
  ended: { type: number[]; subject: (string | null)[]; startMs: number[]; spanMs: number[]; hasFailed: (0 | 1)[] };
}

interface OldChunk {
  starts?: OldStart[];
  /** Format 1 lists all task types together. */
  tracks?: [TaskKey, { samples: number }][];
  /** Format 2 names a workflow, and the chunks that follow are of that workflow. */
  workflow?: { name: string; runs: { withinSeconds?: number } };
  tasks?: [string, { samples: number }][];
  runLogs?: OldRunLog[];
}

type Closing = Extract<Notice, { kind: "closed" }>;
type Deadline = Extract<Notice, { kind: "deadline" }>;

export type OldEntry =
  | ({ kind: "started" } & OldStart)
  | { kind: "finished"; key: TaskKey; run: { event: TaskEvent; finishedAtMs: number } }
  | { kind: "published" | "forgotten"; key: TaskKey }
  | Closing
  | Deadline;

/** What an earlier release knew of a workflow that its retained history does not hold. */
export class OldWorkflow {
  /** Succeeded runs by task, retained or not. */
  readonly samples = new Map<string, number>();
  /** Running tasks by id. */
  readonly starts = new Map<string, OldStart>();
  /** These two are by workflow run. */
  readonly closings = new Map<string, Closing>();
  readonly facts = new Map<string, FactsFromStarts>();
  readonly deadlines: Deadline[] = [];
  readonly runLogs: OldRunLog[] = [];

  addRunLog(workflow: string, log: OldRunLog): void {
    const { name: run, firstMs, closed, deadlineMs, reportsStarts, isAnnounced, graph } = log.facts;
    this.runLogs.push(log);
    this.facts.set(run, { reportsStarts, openedMs: isAnnounced && firstMs, ...(graph && { graph }) });
    if (deadlineMs !== undefined) this.deadlines.push({ kind: "deadline", workflow, run, dueAtMs: deadlineMs });
    if (!closed) return;
    this.closings.set(run, { kind: "closed", workflow, run, atMs: closed.atMs, failed: closed.hasFailed || undefined });
  }

  apply(entry: OldEntry): void {
    if (entry.kind === "started") this.#start(entry);
    if (entry.kind === "finished") this.#finish(entry);
    if (entry.kind === "deadline") this.deadlines.push(entry);
    if (entry.kind === "closed") {
      this.#end(({ id, run }) => (entry.id === undefined ? run === entry.run : id === entry.id));
      if (entry.id === undefined) this.closings.set(entry.run!, entry);
    }
    if (entry.kind === "forgotten") {
      this.#end((event) => (isOneOffKey(entry.key) ? !this.samples.has(event.task) : taskKey(event) === entry.key));
      this.samples.delete(taskTypeOf(entry.key).task);
    }
  }

  #start(start: OldStart): void {
    const { id, run, wholeRun, graph } = start.event;
    this.starts.set(id, start);
    this.#reopen(run, start.startedAtMs);
    if (run === undefined) return;
    const told: FactsFromStarts = wholeRun
      ? { openedMs: start.startedAtMs, ...(graph && { graph }) }
      : { reportsStarts: true };
    this.facts.set(run, { ...this.facts.get(run), ...told });
  }

  #finish({ key, run: { event, finishedAtMs } }: Extract<OldEntry, { kind: "finished" }>): void {
    this.starts.delete(event.id);
    this.#reopen(event.run, statedSpan(event)?.startedAtMs ?? finishedAtMs);
    if (event.wholeRun && event.run !== undefined) {
      this.#end(({ run }) => run === event.run);
      this.closings.delete(event.run);
    }
    if (isOneOffKey(key)) return;
    this.samples.set(event.task, (this.samples.get(event.task) ?? 0) + Number(event.status === "succeeded"));
  }

  /** Work that starts after its workflow run was closed opens it again. */
  #reopen(run: string | undefined, startedAtMs: number): void {
    if (run !== undefined && startedAtMs > (this.closings.get(run)?.atMs ?? Infinity)) this.closings.delete(run);
  }

  #end(matches: (event: TaskEvent) => boolean): void {
    for (const [id, { event }] of this.starts) if (matches(event)) this.starts.delete(id);
  }
}

/** By workflow, from a checkpoint and the journal's entries after it. */
export function readOldState(chunks: Iterable<string>, entries: Iterable<OldEntry>): Map<string, OldWorkflow> {
  const workflows = new Map<string, OldWorkflow>();
  const of = (name: string) => workflows.get(name) ?? workflows.set(name, new OldWorkflow()).get(name)!;
  let workflow = "";
  for (const text of chunks) {
    const chunk = JSON.parse(text) as OldChunk;
    if (chunk.workflow) {
      workflow = chunk.workflow.name;
      of(workflow).deadlines.push({ kind: "deadline", workflow, withinSeconds: chunk.workflow.runs.withinSeconds });
    }
    for (const [key, { samples }] of chunk.tracks ?? []) {
      const type = taskTypeOf(key);
      of(type.workflow).samples.set(type.task, samples);
    }
    for (const [task, { samples }] of chunk.tasks ?? []) of(workflow).samples.set(task, samples);
    for (const start of chunk.starts ?? []) of(start.event.workflow).starts.set(start.event.id, start);
    for (const log of chunk.runLogs ?? []) of(workflow).addRunLog(workflow, log);
  }
  for (const entry of entries) of(workflowOf(entry as Notice)).apply(entry);
  return workflows;
}
