import type { Quantiles, TaskEvent } from "@runcast/contract";
import { type Engine, groupBy, mean, statedSpan } from "@runcast/model";
import { atOnce, forecastsUnderWay } from "@runcast/planning";

/** What was said of one workflow run at one moment. The quantiles are of the time left. */
export interface FinishTime {
  workflow: string;
  run: string;
  at: string;
  remainingSeconds: number | null;
  quantiles?: Quantiles;
}

export interface FinishTimeOptions {
  everySeconds: number;
  onAnswer?: (answer: FinishTime) => void;
}

/** Each figure is a mean over runs of the mean over that run's forecasts. Errors are shares of the run's length. */
export interface FinishScore {
  runs: number;
  error: number;
  /** Of expecting each run to be as long as the last one that had ended. */
  lastRunError: number;
  coverage: number;
}

interface RunSpan {
  workflow: string;
  startMs: number;
  endMs: number;
  said: { atMs: number; quantiles: Quantiles }[];
}

/** Asks for every run's finish time at each multiple of a period, as a replay goes on, and scores the answers. */
export class FinishTimes {
  readonly #engine: Engine;
  readonly #everyMs: number;
  readonly #onAnswer: FinishTimeOptions["onAnswer"];
  readonly #spans = new Map<string, RunSpan>();
  /** Absent while no run is under way, so that the years between two runs cost nothing. */
  #nextTick: number | undefined;

  constructor(engine: Engine, { everySeconds, onAnswer }: FinishTimeOptions) {
    if (!(everySeconds >= 1)) throw new RangeError("finish times are asked for at most once a second");
    this.#engine = engine;
    this.#everyMs = 1000 * everySeconds;
    this.#onAnswer = onAnswer;
  }

  /** Call it before each event is learned: an answer knows only what happened strictly before it. */
  advanceTo(atMs: number): void {
    while (this.#nextTick !== undefined && this.#nextTick * this.#everyMs <= atMs) {
      this.#nextTick = this.#askAt(this.#nextTick * this.#everyMs) ? this.#nextTick + 1 : undefined;
    }
    this.#nextTick ??= Math.floor(atMs / this.#everyMs) + 1;
  }

  /** Notes the truth, which only `score` uses. */
  learn(event: TaskEvent): void {
    const stated = statedSpan(event);
    if (!stated || event.run === undefined) return;
    const span = this.#spanOf(event.workflow, event.run);
    span.startMs = Math.min(span.startMs, stated.startedAtMs);
    span.endMs = Math.max(span.endMs, stated.finishedAtMs);
  }

  /** Undefined where no run had a finish time. */
  score(): FinishScore | undefined {
    const workflows = groupBy(this.#spans.values(), ({ workflow }) => workflow).values();
    const scores = [...workflows].flatMap((spans) => {
      const byEnd = spans.toSorted((a, b) => a.endMs - b.endMs);
      return spans.flatMap((span) => scoreOf(span, byEnd) ?? []);
    });
    if (scores.length === 0) return undefined;
    return { runs: scores.length, ...meansOf(scores) };
  }

  #askAt(atMs: number): boolean {
    const forecasts = atOnce(forecastsUnderWay({ source: this.#engine.knowledge, nowMs: atMs }), (request) =>
      this.#engine.forecast(request),
    );
    for (const { workflow, run, at, remainingSeconds, quantiles } of forecasts) {
      this.#onAnswer?.({ workflow, run, at, remainingSeconds, quantiles });
      if (quantiles) this.#spanOf(workflow, run).said.push({ atMs, quantiles });
    }
    return forecasts.length > 0;
  }

  #spanOf(workflow: string, run: string): RunSpan {
    const key = JSON.stringify([workflow, run]);
    if (!this.#spans.has(key)) this.#spans.set(key, { workflow, startMs: Infinity, endMs: -Infinity, said: [] });
    return this.#spans.get(key)!;
  }
}

type Figures = Omit<FinishScore, "runs">;

function scoreOf({ startMs, endMs, said }: RunSpan, byEnd: RunSpan[]): Figures | undefined {
  const rows = said.flatMap(({ atMs, quantiles: { p05, p50, p95 } }) => {
    const last = byEnd.findLast((other) => other.endMs < atMs);
    if (!last || atMs >= endMs) return [];
    const [actual, length] = [(endMs - atMs) / 1000, (endMs - startMs) / 1000];
    const byLastRun = Math.max(0, last.endMs - last.startMs - (atMs - startMs)) / 1000;
    return {
      error: Math.abs(p50 - actual) / length,
      lastRunError: Math.abs(byLastRun - actual) / length,
      coverage: Number(p05 <= actual && actual <= p95),
    };
  });
  return rows.length > 0 ? meansOf(rows) : undefined;
}

function meansOf(rows: Figures[]): Figures {
  const meanOf = (field: keyof Figures) => mean(rows.map((row) => row[field]));
  return { error: meanOf("error"), lastRunError: meanOf("lastRunError"), coverage: meanOf("coverage") };
}
