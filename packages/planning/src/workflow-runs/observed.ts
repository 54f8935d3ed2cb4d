import { groupBy, type RunLog, type RunningAttempt } from "@runcast/model";
import { type Shape, SharedClock, type Span, shapeOf, spansOf, workOverTime } from "./shape.ts";

/** A running task. Its span ends now. */
export interface OpenSpan extends Span {
  /** Absent where the task is only presumed to be running. */
  attempt?: RunningAttempt;
}

/** What a run under way has shown of one task type. */
export interface ObservedStage {
  finished: Span[];
  running: OpenSpan[];
  /** The longest that one of those finished took. */
  longest: number;
  /** The most that ran at once. */
  peak: number;
  /** Its part of the time that has passed. */
  share: number;
}

/** A run under way, on its own clock. */
export interface Observed {
  elapsed: number;
  /** Since its latest event. */
  quiet: number;
  stages: Map<string, ObservedStage>;
}

export const UNSEEN: ObservedStage = { finished: [], running: [], longest: 0, peak: 0, share: 0 };

/** Where the engine sends no start events, `reference` stands in for them. */
export function observe(run: RunLog, nowMs: number, reference?: Shape): Observed {
  const { firstMs, lastMs, reportsStarts } = run.facts;
  const endMs = Math.max(nowMs, lastMs);
  const [elapsed, quiet] = [(endMs - firstMs) / 1000, (endMs - lastMs) / 1000];
  const attempts = run.running();
  const reported = spansOf(
    attempts.map((attempt) => ({ ...attempt, endMs, hasFailed: false })),
    firstMs,
  ).map((span, at) => ({ ...span, attempt: attempts[at]! }));
  const shape = shapeOf(run);
  const running: OpenSpan[] = reportsStarts || !reference ? reported : presumedRunning(shape, reference, elapsed);

  const isRunning = new Set<Span>(running);
  const spans = shape.spans.concat(running);
  const clock = new SharedClock(spans);
  const stages = new Map<string, ObservedStage>();
  for (const [task, own] of groupBy(spans, (span) => span.task)) {
    stages.set(task, {
      finished: shape.stages.get(task)?.spans ?? [],
      running: own.filter((span) => isRunning.has(span)),
      longest: shape.stages.get(task)?.seconds.at(-1) ?? 0,
      peak: workOverTime(own).peak,
      share: clock.shareOf(own),
    });
  }
  return { elapsed, quiet, stages };
}

/** The tasks that were running in the reference when it had finished as many of each type as this run has. */
function presumedRunning(shape: Shape, reference: Shape, elapsed: number): Span[] {
  const finishedOf = (task: string) => shape.stages.get(task)?.spans.length ?? 0;
  const stages = [...reference.stages.values()];
  const matched = stages.flatMap(({ task, spans }) => spans.slice(0, finishedOf(task)));
  const then = reference.spans[matched.length - 1]?.end ?? 0;
  const lastEnd = shape.spans.at(-1)?.end ?? 0;
  const pace = then > 0 ? lastEnd / then : 1;
  const unmatched = stages.flatMap(({ task, spans }) => spans.slice(finishedOf(task)));
  // Whatever started after the next end cannot have started here, where that end has not come.
  const nextEnd = unmatched.reduce((first, { end }) => Math.min(first, Math.max(end, then)), Number.POSITIVE_INFINITY);
  return unmatched
    .filter(({ start }) => start < nextEnd)
    .map(({ task, start }) => ({ task, start: start * pace, end: elapsed, hasFailed: false }))
    .filter(({ start }) => start < elapsed);
}
