import type { Quantiles, TaskEvent } from "@runcast/contract";
import { type Attempt, MAX_TASKS_PER_RUN, RunLog, type SavedRunLog, type StatedOutcome } from "./run-log.ts";

/** This many past runs that went well are kept, and as many again that did not. */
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

/** The workflow's tasks that have not ended. The fold keeps them, and they are only read here. */
export interface OpenTasks {
  queued: { inRun(run: string): ReadonlySet<{ event: TaskEvent; submittedAtMs: number }> };
  running: { inRun(run: string): ReadonlySet<{ event: TaskEvent; startedAtMs: number; predicted?: Quantiles }> };
}

/**
 * The latest runs of one workflow, from which finish times are forecast. It is part of the fold: bounded, and the
 * same for the same calls. Events that name no `run` are ignored.
 */
export class WorkflowRuns {
  readonly open: OpenTasks;
  header: RunsHeader = { eventsSinceSweep: 0 };
  readonly #runs = new Map<string, RunLog>();

  constructor(open: OpenTasks) {
    this.open = open;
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

  hasOpenTasks({ facts: { name } }: RunLog): boolean {
    return this.open.queued.inRun(name).size + this.open.running.inRun(name).size > 0;
  }

  deadlineMsOf({ facts }: RunLog): number | undefined {
    const { withinSeconds } = this.header;
    return facts.deadlineMs ?? (withinSeconds === undefined ? undefined : facts.firstMs + 1000 * withinSeconds);
  }

  queued(event: TaskEvent, submittedMs: number): void {
    if (event.wholeRun) this.opened(event.run, submittedMs);
    else this.#runOf(event.run, submittedMs)?.cover(submittedMs);
  }

  started(event: TaskEvent, startMs: number): void {
    const run = this.#runOf(event.run, startMs);
    if (!run) return;
    run.cover(startMs);
    if (event.wholeRun) this.opened(event.run, startMs);
    else run.facts.reportsStarts = true;
    run.facts.graph = event.graph ?? run.facts.graph;
  }

  ended(event: TaskEvent, endMs: number, isImported?: true): void {
    const run = this.#runOf(event.run, endMs);
    if (!run) return;
    const { startedAt, finishedAt, durationSeconds = 0 } = event;
    const spanMs = startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : 1000 * durationSeconds;
    const attempt = attemptOf(event, endMs - Math.round(spanMs), endMs, event.status as StatedOutcome);
    run.cover(attempt.startMs, endMs);
    run.facts.isImported = isImported;
    run.facts.graph = event.graph ?? run.facts.graph;
    if (!startedAt && !finishedAt) run.facts.isUntimed = true;
    if (!event.wholeRun) run.add(event, attempt);
    const outcome = event.wholeRun ? (event.status as StatedOutcome) : event.runOutcome;
    if (outcome) this.#close(run, endMs, outcome);
  }

  /** The engine has started the run, or resumed it. */
  opened(name: string | undefined, atMs: number): void {
    const run = this.#runOf(name, atMs);
    if (!run) return;
    run.cover(atMs);
    run.facts.openedMs = Math.max(run.facts.openedMs ?? atMs, atMs);
  }

  /** Call it while the run's tasks are still open. False if the run has been resumed since. */
  close({ run, atMs, failed, cancelled }: { run?: string; atMs: number; failed?: true; cancelled?: true }): boolean {
    const log = run === undefined ? undefined : this.#runs.get(run);
    return !log || this.#close(log, atMs, cancelled ? "cancelled" : failed ? "failed" : "succeeded");
  }

  /** Takes task types out of every run, so that their events can be sent again. */
  forget(matches: (task: string) => boolean): void {
    for (const run of this.all()) {
      const wasUsed = run.size > 0 || run.facts.reportsStarts;
      run.forget(matches);
      if (wasUsed && run.size === 0 && !this.hasOpenTasks(run)) this.#runs.delete(run.facts.name);
    }
  }

  setDeadline({ run, dueAtMs, withinSeconds }: Deadline): void {
    if (run === undefined) this.header.withinSeconds = withinSeconds;
    const facts = run === undefined ? undefined : this.#runs.get(run)?.facts;
    if (facts) facts.deadlineMs = withinSeconds === undefined ? dueAtMs : facts.firstMs + 1000 * withinSeconds;
  }

  #close(run: RunLog, atMs: number, outcome: StatedOutcome): boolean {
    // The end of an earlier launch can be reported after the run was resumed.
    if (atMs < (run.facts.openedMs ?? atMs)) return false;
    for (const { event, startedAtMs } of this.open.running.inRun(run.facts.name)) {
      if (!event.wholeRun) run.add(event, attemptOf(event, startedAtMs, run.facts.lastMs, "interrupted"));
    }
    run.close(atMs, outcome);
    return true;
  }

  #runOf(name: string | undefined, atMs: number): RunLog | undefined {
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
    const past = new Set(latestFirst.filter((run) => this.#isPlainlyOver(run, nowMs)));
    const [good, bad] = [true, false].map((went) => [...past].filter((run) => wentWell(run) === went));
    const byWorth = [
      ...good!.slice(0, 1),
      ...latestFirst.filter((run) => !past.has(run)),
      ...good!.slice(1, KEPT_PAST_RUNS),
      ...bad!.slice(0, KEPT_PAST_RUNS),
    ];
    let tasks = 0;
    const kept = new Set(byWorth.slice(0, MAX_RUNS).filter(({ size }) => (tasks += size) <= MAX_TASKS));
    for (const run of latestFirst) if (!kept.has(run)) this.#runs.delete(run.facts.name);
  }

  /** Errs towards keeping a run. Telling exactly when one has ended takes its workflow's shape, and is left to readers. */
  #isPlainlyOver(run: RunLog, nowMs: number): boolean {
    const { closed, openedMs, firstMs, lastMs } = run.facts;
    const isAwaited = openedMs !== undefined || this.hasOpenTasks(run);
    return closed !== undefined || nowMs - lastMs > Math.max(lastMs - firstMs, (isAwaited ? 14 * 24 : 6) * HOUR_MS);
  }
}

function wentWell(run: RunLog): boolean {
  const { closed, openedMs } = run.facts;
  return closed
    ? closed.outcome === "succeeded"
    : openedMs === undefined && run.size > 0 && run.setbacks().length === 0;
}

export function cpusOf({ inputs }: TaskEvent): number | undefined {
  return typeof inputs?.cpus === "number" && inputs.cpus > 0 ? inputs.cpus : undefined;
}

function attemptOf(event: TaskEvent, startMs: number, endMs: number, status: Attempt["status"]): Attempt {
  const { task, subject, submittedAt, startedAt, durationSeconds = Infinity, endReason, ignored } = event;
  // The start may have been moved to make up for a host's clock, so the wait is taken from the stated times.
  const waitMs = submittedAt ? (startedAt ? Date.parse(startedAt) : startMs) - Date.parse(submittedAt) : 0;
  const submittedMs = startMs - Math.max(0, waitMs);
  const overheadMs = Math.max(0, Math.round(endMs - startMs - 1000 * durationSeconds));
  return { task, subject, submittedMs, startMs, endMs, overheadMs, cpus: cpusOf(event), status, endReason, ignored };
}
