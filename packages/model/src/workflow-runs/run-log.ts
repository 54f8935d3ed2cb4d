import type { TaskEvent } from "@runcast/contract";
import { hashText } from "../numbers/hash.ts";

/** Past either limit a run's tasks are no longer recorded, and it gets no finish time. */
export const MAX_TASKS_PER_RUN = 100_000;
export const MAX_TASK_TYPES_PER_RUN = 10_000;

export type StatedOutcome = "succeeded" | "failed" | "cancelled";

/** An attempt at a task, once it is over. */
export interface Attempt {
  task: string;
  subject?: string;
  /** Its start, where the events do not say when it was queued. */
  submittedMs: number;
  startMs: number;
  endMs: number;
  /** The part of that span in which the task itself did not run, as while its files were staged. */
  overheadMs: number;
  cpus?: number;
  /** `interrupted` if it was still running when its run ended. */
  status: StatedOutcome | "interrupted";
  endReason?: TaskEvent["endReason"];
  ignored?: boolean;
}

/** What is known of a workflow run as a whole. */
interface RunFacts {
  name: string;
  /** The earliest and the latest time in its events. */
  firstMs: number;
  lastMs: number;
  /** When the engine last announced that it started or was resumed. The engine will then announce its end too. */
  openedMs?: number;
  closed?: { atMs: number; outcome: StatedOutcome };
  /** Whether any of its tasks had a start event. */
  reportsStarts?: true;
  /** Whether the last of its tasks to arrive came from a history file. */
  isImported?: true;
  /** Whether some of its tasks had no timestamps, and were placed by their arrival. */
  isUntimed?: true;
  isTooLarge?: true;
  /** The engine's own graph: each task type, and those that it waits for. */
  graph?: TaskEvent["graph"];
  deadlineMs?: number;
}

interface TaskType {
  task: string;
  /** The types of its tasks' `parents`. Null once a parent could not be found, since the list is then not whole. */
  parentTypes: number[] | null;
}

/** Attempts that succeeded are kept by column, which takes a third of the memory that objects would. */
const emptyColumns = () => ({
  idHash: [] as number[],
  /** Positions in the list of task types. */
  type: [] as number[],
  subject: [] as (string | null)[],
  startMs: [] as number[],
  waitMs: [] as number[],
  spanMs: [] as number[],
  overheadMs: [] as number[],
  cpus: [] as (number | null)[],
});

export interface SavedRunLog {
  facts: RunFacts;
  types: TaskType[];
  succeeded: ReturnType<typeof emptyColumns>;
  /** By id, so that a late report of the end can take the place of an interruption. */
  unsuccessful: [string, Attempt][];
}

/** The attempts of one workflow run that are over. It only records them, so their order of arrival does not matter. */
export class RunLog {
  readonly facts: RunFacts;
  /** Rises when the attempts change, so that a reader can tell whether what it worked out still holds. */
  revision = 0;
  readonly #types: TaskType[];
  readonly #typeNumbers: Map<string, number>;
  readonly #succeeded: SavedRunLog["succeeded"];
  readonly #unsuccessful: Map<string, Attempt>;
  /** Built on first use, since most engines send no parents. */
  #typeByIdHash: Map<number, number> | undefined;
  #setbacks: { revision: number; attempts: Attempt[] } | undefined;

  constructor({ facts, types, succeeded, unsuccessful }: SavedRunLog) {
    this.facts = facts;
    this.#types = types;
    this.#typeNumbers = new Map(types.map(({ task }, type) => [task, type]));
    this.#succeeded = succeeded;
    this.#unsuccessful = new Map(unsuccessful);
  }

  static empty(name: string, atMs: number): RunLog {
    const facts = { name, firstMs: atMs, lastMs: atMs };
    return new RunLog({ facts, types: [], succeeded: emptyColumns(), unsuccessful: [] });
  }

  toJSON(): SavedRunLog {
    return { facts: this.facts, types: this.#types, succeeded: this.#succeeded, unsuccessful: [...this.#unsuccessful] };
  }

  get size(): number {
    return this.#succeeded.type.length + this.#unsuccessful.size;
  }

  succeeded(): Attempt[] {
    const { type, subject, startMs, waitMs, spanMs, overheadMs, cpus } = this.#succeeded;
    return startMs.map((start, row) => ({
      task: this.#types[type[row]!]!.task,
      subject: subject[row] ?? undefined,
      submittedMs: start - waitMs[row]!,
      startMs: start,
      endMs: start + spanMs[row]!,
      overheadMs: overheadMs[row]!,
      cpus: cpus[row] ?? undefined,
      status: "succeeded",
    }));
  }

  unsuccessful(): Attempt[] {
    return [...this.#unsuccessful.values()];
  }

  /** The attempts that did not succeed and were never made good, in the order of their ends. */
  setbacks(): Attempt[] {
    if (this.#unsuccessful.size === 0) return [];
    if (this.#setbacks?.revision === this.revision) return this.#setbacks.attempts;
    const attempts = withoutRetried(this.unsuccessful(), this.succeeded()).sort((a, b) => a.endMs - b.endMs);
    this.#setbacks = { revision: this.revision, attempts };
    return this.#setbacks.attempts;
  }

  /** What each task type waits for, where the engine's graph or the events' `parents` say so. */
  statedOrder(): Map<string, string[]> {
    const fromParents = this.#types
      .filter(({ parentTypes }) => parentTypes?.length)
      .map(({ task, parentTypes }) => ({ task, after: parentTypes!.map((type) => this.#types[type]!.task) }));
    return new Map([...fromParents, ...(this.facts.graph ?? [])].map(({ task, after }) => [task, after]));
  }

  /** Stretches the run over these times. Work that begins after the run was closed opens it again. */
  cover(beginMs: number, endMs = beginMs): void {
    const { facts } = this;
    if (facts.closed && beginMs > facts.closed.atMs) facts.closed = undefined;
    facts.firstMs = Math.min(facts.firstMs, beginMs);
    facts.lastMs = Math.max(facts.lastMs, endMs);
  }

  add({ id, parents = [] }: Pick<TaskEvent, "id" | "parents">, attempt: Attempt): void {
    const { task, subject, submittedMs, startMs, endMs, overheadMs, cpus, status } = attempt;
    this.revision++;
    this.#unsuccessful.delete(id);
    if (!this.#hasRoomFor(task)) return;
    if (status !== "succeeded") return void this.#unsuccessful.set(id, attempt);
    const type = this.#typeNumberOf(task);
    const idHash = hashText(id) | 0;
    const columns = this.#succeeded;
    columns.idHash.push(idHash);
    columns.type.push(type);
    columns.subject.push(subject ?? null);
    columns.startMs.push(startMs);
    columns.waitMs.push(startMs - submittedMs);
    columns.spanMs.push(endMs - startMs);
    columns.overheadMs.push(overheadMs);
    columns.cpus.push(cpus ?? null);
    this.#typeByIdHash?.set(idHash, type);
    if (parents.length > 0) this.#noteParents(this.#types[type]!, parents);
  }

  forget(matches: (task: string) => boolean): void {
    for (const [id, { task }] of this.#unsuccessful) if (matches(task)) this.#unsuccessful.delete(id);
    const isKept = this.#succeeded.type.map((type) => !matches(this.#types[type]!.task));
    for (const [name, column] of Object.entries<unknown[]>(this.#succeeded)) {
      Object.assign(this.#succeeded, { [name]: column.filter((_, row) => isKept[row]) });
    }
    this.#typeByIdHash = undefined;
    this.revision++;
  }

  close(atMs: number, outcome: StatedOutcome): void {
    this.facts.closed = { atMs, outcome };
    this.#typeByIdHash = undefined;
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
    const { idHash, type } = this.#succeeded;
    this.#typeByIdHash ??= new Map(idHash.map((hash, row) => [hash, type[row]!]));
    for (const id of parents) {
      const parentType = this.#typeByIdHash.get(hashText(id) | 0);
      if (parentType === undefined) child.parentTypes = null;
      else if (child.parentTypes?.includes(parentType) === false) child.parentTypes.push(parentType);
    }
  }
}

type Try = Pick<Attempt, "task" | "subject" | "submittedMs">;

/** Leaves out the attempts that one of `later` has taken up again, on the same task and subject, or that the engine ignores. */
export function withoutRetried(attempts: Attempt[], later: Iterable<Try>): Attempt[] {
  const tasks = new Set(attempts.map(({ task }) => task));
  const workOf = ({ task, subject }: Try) => JSON.stringify([task, subject]);
  const latestMs = new Map<string, number>();
  for (const each of [...later, ...attempts.filter(({ ignored }) => ignored)]) {
    if (tasks.has(each.task)) latestMs.set(workOf(each), Math.max(each.submittedMs, latestMs.get(workOf(each)) ?? 0));
  }
  // Engines round their times, so a retry may seem to begin a little before the end of the attempt that it follows.
  return attempts.filter(
    (each) => !each.ignored && (latestMs.get(workOf(each)) ?? -1) < (each.startMs + each.endMs) / 2,
  );
}
