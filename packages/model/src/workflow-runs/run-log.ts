import type { Quantiles, TaskEvent } from "@runcast/contract";
import { hashText } from "../numbers/hash.ts";

/** Past either limit a run's tasks are no longer recorded, and it gets no finish time. */
export const MAX_TASKS_PER_RUN = 100_000;
export const MAX_TASK_TYPES_PER_RUN = 10_000;

/** One attempt at a task of a workflow run. */
interface Attempt {
  task: string;
  subject?: string;
  startMs: number;
}

export interface EndedAttempt extends Attempt {
  endMs: number;
  hasFailed: boolean;
}

export interface RunningAttempt extends Attempt {
  id: string;
  /** What the task's model said when it started. */
  predicted?: Quantiles;
}

/** What is known of a workflow run as a whole. */
interface RunFacts {
  name: string;
  /** The earliest and the latest time in its events. */
  firstMs: number;
  lastMs: number;
  /** Whether any of its tasks had a start event. */
  reportsStarts?: true;
  /** Whether the engine announced the run itself, and so will announce its end. */
  isAnnounced?: true;
  /** Whether some of its tasks had no timestamps, and were placed by their arrival. */
  isUntimed?: true;
  isTooLarge?: true;
  closed?: { atMs: number; hasFailed: boolean };
  /** The engine's own graph: each task type, and those that it waits for. */
  graph?: TaskEvent["graph"];
  deadlineMs?: number;
}

/** Ended attempts are kept by column, which takes a third of the memory that objects would. */
interface Columns {
  idHash: number[];
  /** Positions in the list of task types. */
  type: number[];
  subject: (string | null)[];
  startMs: number[];
  spanMs: number[];
  hasFailed: (0 | 1)[];
}

interface TaskType {
  task: string;
  /** The types of its tasks' `parents`. Null once a parent could not be found, since the list is then not whole. */
  parentTypes: number[] | null;
}

export interface SavedRunLog {
  facts: RunFacts;
  types: TaskType[];
  ended: Columns;
  running: RunningAttempt[];
}

/** The tasks of one workflow run. It only records them, so their order of arrival does not matter. */
export class RunLog {
  readonly facts: RunFacts;
  /** Rises with every change, so that a reader can tell whether what it worked out still holds. */
  revision = 0;
  readonly #types: TaskType[];
  #ended: Columns;
  readonly #running: Map<string, RunningAttempt>;
  readonly #typeNumbers: Map<string, number>;
  /** Built on first use, since most engines send no parents. */
  #typeByIdHash: Map<number, number> | undefined;

  constructor({ facts, types, ended, running }: SavedRunLog) {
    this.facts = facts;
    this.#types = types;
    this.#ended = ended;
    this.#running = new Map(running.map((attempt) => [attempt.id, attempt]));
    this.#typeNumbers = new Map(types.map(({ task }, type) => [task, type]));
  }

  static empty(name: string, atMs: number): RunLog {
    const ended = { idHash: [], type: [], subject: [], startMs: [], spanMs: [], hasFailed: [] };
    return new RunLog({ facts: { name, firstMs: atMs, lastMs: atMs }, types: [], ended, running: [] });
  }

  toJSON(): SavedRunLog {
    return { facts: this.facts, types: this.#types, ended: this.#ended, running: this.running() };
  }

  get size(): number {
    return this.#ended.type.length + this.#running.size;
  }

  get runningCount(): number {
    return this.#running.size;
  }

  running(): RunningAttempt[] {
    return [...this.#running.values()];
  }

  ended(): EndedAttempt[] {
    const { type, subject, startMs, spanMs, hasFailed } = this.#ended;
    return startMs.map((start, row) => ({
      task: this.#types[type[row]!]!.task,
      subject: subject[row] ?? undefined,
      startMs: start,
      endMs: start + spanMs[row]!,
      hasFailed: hasFailed[row] === 1,
    }));
  }

  /** What each task type waits for, where the engine's graph or the events' `parents` say so. */
  statedOrder(): Map<string, string[]> {
    const fromParents = this.#types
      .filter(({ parentTypes }) => parentTypes?.length)
      .map(({ task, parentTypes }) => ({ task, after: parentTypes!.map((type) => this.#types[type]!.task) }));
    return new Map([...fromParents, ...(this.facts.graph ?? [])].map(({ task, after }) => [task, after]));
  }

  /** Stretches the run over these times. Work that starts after the run was closed opens it again. */
  cover(startMs: number, endMs: number): void {
    const { facts } = this;
    if (facts.closed && startMs > facts.closed.atMs) facts.closed = undefined;
    facts.firstMs = Math.min(facts.firstMs, startMs);
    facts.lastMs = Math.max(facts.lastMs, endMs);
    this.revision++;
  }

  start({ id, task, subject }: TaskEvent, startMs: number, predicted?: Quantiles): void {
    this.cover(startMs, startMs);
    this.facts.reportsStarts = true;
    if (!this.facts.closed && this.#hasRoomFor(task)) this.#running.set(id, { id, task, subject, startMs, predicted });
  }

  end({ id, task, subject, status, parents = [] }: TaskEvent, startMs: number, endMs: number): void {
    this.cover(startMs, endMs);
    this.#running.delete(id);
    if (!this.#hasRoomFor(task)) return;
    const type = this.#typeNumberOf(task);
    const ended = this.#ended;
    const idHash = hashText(id) | 0;
    ended.idHash.push(idHash);
    ended.type.push(type);
    ended.subject.push(subject ?? null);
    ended.startMs.push(startMs);
    ended.spanMs.push(endMs - startMs);
    ended.hasFailed.push(status === "succeeded" ? 0 : 1);
    this.#typeByIdHash?.set(idHash, type);
    if (parents.length > 0) this.#noteParents(this.#types[type]!, parents);
  }

  /** Gives up on one running task, whose end will never come. */
  drop(id: string): void {
    if (this.#running.delete(id)) this.revision++;
  }

  forget(matches: (task: string) => boolean): void {
    for (const attempt of this.running()) if (matches(attempt.task)) this.drop(attempt.id);
    const isForgotten = this.#types.map(({ task }) => matches(task));
    if (!isForgotten.includes(true)) return;
    const { idHash, type, subject, startMs, spanMs, hasFailed } = this.#ended;
    const kept = <Cell>(column: Cell[]) => column.filter((_, row) => !isForgotten[type[row]!]);
    this.#ended = {
      idHash: kept(idHash),
      type: kept(type),
      subject: kept(subject),
      startMs: kept(startMs),
      spanMs: kept(spanMs),
      hasFailed: kept(hasFailed),
    };
    this.#typeByIdHash = undefined;
    this.revision++;
  }

  close(atMs: number, hasFailed: boolean): void {
    this.facts.closed = { atMs, hasFailed };
    this.#running.clear();
    this.#typeByIdHash = undefined;
    this.revision++;
  }

  #hasRoomFor(task: string): boolean {
    const isTypeTooMany = this.#types.length >= MAX_TASK_TYPES_PER_RUN && !this.#typeNumbers.has(task);
    if (this.size >= MAX_TASKS_PER_RUN || isTypeTooMany) this.facts.isTooLarge = true;
    return !this.facts.isTooLarge;
  }

  #typeNumberOf(task: string): number {
    if (!this.#typeNumbers.has(task)) this.#typeNumbers.set(task, this.#types.push({ task, parentTypes: [] }) - 1);
    return this.#typeNumbers.get(task)!;
  }

  #noteParents(child: TaskType, parents: string[]): void {
    const { idHash, type } = this.#ended;
    this.#typeByIdHash ??= new Map(idHash.map((hash, row) => [hash, type[row]!]));
    for (const id of parents) {
      const parentType = this.#typeByIdHash.get(hashText(id) | 0);
      if (parentType === undefined) child.parentTypes = null;
      else if (child.parentTypes?.includes(parentType) === false) child.parentTypes.push(parentType);
    }
  }
}
