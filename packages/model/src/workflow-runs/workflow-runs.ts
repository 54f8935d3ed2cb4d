import type { Quantiles, TaskEvent } from "@runcast/contract";
import { sum } from "../numbers/statistics.ts";
import { statedSpan } from "../state/event-time.ts";
import { MAX_TASKS_PER_RUN, RunLog, type SavedRunLog } from "./run-log.ts";

/** Of the runs that are plainly over. A forecast learns from the latest eight that succeeded. */
const KEPT_PAST_RUNS = 12;
const MAX_RUNS = 1_000;
/** Room for a run of the largest size and one like it to learn from. */
const MAX_TASKS = 2.5 * MAX_TASKS_PER_RUN;
/** Making room takes time in proportion to the runs kept, so it is done once in this many events. */
const EVENTS_PER_SWEEP = 200;
const HOUR_MS = 3_600_000;

/** For one run, by the clock, or for every run of the workflow, from its start. With neither time it is lifted. */
export interface Deadline {
  run?: string;
  dueAtMs?: number;
  withinSeconds?: number;
}

/** What is saved besides the runs themselves. */
export interface RunsHeader {
  eventsSinceSweep: number;
  /** The deadline of every run. */
  withinSeconds?: number;
}

/**
 * The latest runs of one workflow, from which finish times are forecast. It is part of the fold: bounded, and the
 * same for the same calls. Events that name no `run` are ignored.
 */
export class WorkflowRuns {
  readonly header: RunsHeader;
  readonly #runs = new Map<string, RunLog>();

  constructor(header: RunsHeader = { eventsSinceSweep: 0 }) {
    this.header = header;
  }

  saved(): SavedRunLog[] {
    return this.all().map((run) => run.toJSON());
  }

  restore(run: SavedRunLog): void {
    this.#runs.set(run.facts.name, new RunLog(run));
  }

  all(): RunLog[] {
    return [...this.#runs.values()];
  }

  deadlineMsOf({ facts }: RunLog): number | undefined {
    const { withinSeconds } = this.header;
    return facts.deadlineMs ?? (withinSeconds === undefined ? undefined : facts.firstMs + 1000 * withinSeconds);
  }

  queued(event: TaskEvent, submittedMs: number): void {
    this.#runOf(event, submittedMs)?.cover(submittedMs, submittedMs);
  }

  started(event: TaskEvent, startMs: number, predicted?: Quantiles): void {
    const run = this.#runOf(event, startMs);
    if (!event.wholeRun) return run?.start(event, startMs, predicted);
    if (!run) return;
    run.cover(startMs, startMs);
    run.facts.isAnnounced = true;
    run.facts.graph = event.graph ?? run.facts.graph;
  }

  ended(event: TaskEvent, endMs: number): void {
    const stated = statedSpan(event);
    const spanMs = stated ? stated.finishedAtMs - stated.startedAtMs : Math.round(1000 * (event.durationSeconds ?? 0));
    const run = this.#runOf(event, endMs);
    if (!run) return;
    if (!stated) run.facts.isUntimed = true;
    if (!event.wholeRun) return run.end(event, endMs - spanMs, endMs);
    run.cover(endMs - spanMs, endMs);
    run.facts.graph = event.graph ?? run.facts.graph;
    run.close(endMs, event.status !== "succeeded");
  }

  /** Gives up on the running task `id`, whose end will never come, or else ends the whole run. */
  close({ run, id, atMs, failed = false }: { run?: string; id?: string; atMs: number; failed?: boolean }): void {
    if (id !== undefined) for (const each of this.#runs.values()) each.drop(id);
    else if (run !== undefined) this.#runs.get(run)?.close(atMs, failed);
  }

  /** Takes task types out of every run, so that their events can be sent again. */
  forget(matches: (task: string) => boolean): void {
    for (const run of this.all()) {
      const { size } = run;
      run.forget(matches);
      if (size > 0 && run.size === 0) this.#runs.delete(run.facts.name);
    }
  }

  setDeadline({ run, dueAtMs, withinSeconds }: Deadline): void {
    if (run === undefined) this.header.withinSeconds = withinSeconds;
    const facts = run === undefined ? undefined : this.#runs.get(run)?.facts;
    if (facts) facts.deadlineMs = withinSeconds === undefined ? dueAtMs : facts.firstMs + 1000 * withinSeconds;
  }

  #runOf({ run: name }: TaskEvent, atMs: number): RunLog | undefined {
    if (name === undefined) return undefined;
    if (++this.header.eventsSinceSweep >= EVENTS_PER_SWEEP) this.#sweep();
    if (!this.#runs.has(name)) this.#runs.set(name, RunLog.empty(name, atMs));
    return this.#runs.get(name);
  }

  /** Goes by the events' own times, so that a history that arrives late or backwards cannot push out the present. */
  #sweep(): void {
    this.header.eventsSinceSweep = 0;
    const latestFirst = this.all().sort((a, b) => b.facts.lastMs - a.facts.lastMs);
    const nowMs = latestFirst[0]?.facts.lastMs ?? 0;
    for (const { facts } of latestFirst.filter((run) => isPlainlyOver(run, nowMs)).slice(KEPT_PAST_RUNS)) {
      this.#runs.delete(facts.name);
    }
    const kept = latestFirst.filter(({ facts }) => this.#runs.has(facts.name));
    for (let tasks = sum(kept.map(({ size }) => size)); tasks > MAX_TASKS || kept.length > MAX_RUNS; ) {
      const oldest = kept.pop()!;
      tasks -= oldest.size;
      this.#runs.delete(oldest.facts.name);
    }
  }
}

/** Errs towards keeping a run. Telling exactly when one has ended takes its workflow's shape, and is left to readers. */
function isPlainlyOver({ facts, runningCount }: RunLog, nowMs: number): boolean {
  const isAwaited = runningCount > 0 || facts.isAnnounced;
  const patienceMs = Math.max(facts.lastMs - facts.firstMs, isAwaited ? 14 * 24 * HOUR_MS : 6 * HOUR_MS);
  return facts.closed !== undefined || nowMs - facts.lastMs > patienceMs;
}
