import type { RunForecast, TimelineBar, TimelineStage } from "@runcast/contract";
import { clamp, groupBy, type RunLog, sum } from "@runcast/model";
import { isoOf } from "../dates.ts";
import { observe } from "./observed.ts";
import type { Outlook } from "./outlook.ts";
import { lengthOf, shapeOf } from "./shape.ts";
import { timeLeft } from "./task-times.ts";

/** For each state. Beyond it, tasks that started one after another share a bar. */
const MAX_BARS_PER_STAGE = 40;

/** Times are in seconds on the run's own clock. */
type Bar = Pick<TimelineBar, "state" | "tasks" | "id" | "subject"> & {
  task: string;
  start: number;
  end: number;
  expectedEnd?: number;
};

export function stagesOf(log: RunLog, forecast: RunForecast, outlook: Outlook | undefined): TimelineStage[] {
  const ended = shapeOf(log).spans.map(({ hasFailed, ...span }): Bar => {
    return { ...span, state: hasFailed ? "failed" : "finished", tasks: 1 };
  });
  const ahead = outlook ? expectedBars(outlook, forecast.seconds ?? 0) : runningBars(log, forecast);
  const bars = ended.concat(ahead).sort((a, b) => a.start - b.start);
  const dateOf = (seconds: number) => isoOf(log.facts.firstMs + 1000 * seconds);
  return Array.from(
    groupBy(bars, ({ task }) => task),
    ([task, own]) => {
      const byState = groupBy(own, ({ state }) => state);
      const count = (state: Bar["state"]) => sum(byState.get(state)?.map(({ tasks }) => tasks) ?? []);
      const shown = [...byState.values()]
        .flatMap(merged)
        .map(({ state, start, end, expectedEnd, tasks, id, subject }) => {
          const times = { from: dateOf(start), to: dateOf(end) };
          return {
            state,
            ...times,
            expectedEnd: expectedEnd === undefined ? undefined : dateOf(expectedEnd),
            tasks,
            id,
            subject,
          };
        });
      return {
        task,
        finished: count("finished"),
        failed: count("failed"),
        running: count("running"),
        expected: count("expected"),
        bars: shown,
      };
    },
  );
}

/** With no forecast, the running tasks have no expected end. */
function runningBars(log: RunLog, { state, at }: RunForecast): Bar[] {
  if (state === "ended") return [];
  return [...observe(log, Date.parse(at)).stages.values()].flatMap(({ running }) =>
    running.map((span): Bar => ({ ...span, state: "running", tasks: 1, id: span.attempt?.id })),
  );
}

/** The tasks to come lie where they did in the earlier run, with its rest stretched to the time that is left. */
function expectedBars({ likeliest, ends }: Outlook, secondsLeft: number): Bar[] {
  const { stages, reference, observed } = likeliest.comparison;
  const now = observed.elapsed;
  const shareLeft = sum(stages.map(({ left }) => left)) / (sum(stages.map(({ done, left }) => done + left)) || 1);
  const stretched = (then: number) =>
    secondsLeft * (1 - clamp((reference.seconds - then) / (reference.seconds * shareLeft || 1), 0, 1));
  return ends.flatMap(({ stage: { task, running, pending, usual, lag }, seconds, behind }) => {
    const bars = running.map(({ span, expected }): Bar => {
      const expectedEnd = now + Math.min(secondsLeft, timeLeft(expected, lengthOf(span), 0.5));
      if (!span.attempt) return { task, state: "expected", start: span.start, end: expectedEnd, tasks: 1 };
      return { ...span, state: "running", expectedEnd, tasks: 1, id: span.attempt.id };
    });
    if (!usual || pending === 0) return bars;
    const end = Math.min(secondsLeft, Math.max(seconds, stretched(usual.lastEnd)));
    const length = Math.max(lag, usual.lastEnd - usual.firstStart) * likeliest.pace;
    const start = Math.max(
      0,
      behind && pending === 1 ? end - length : Math.min(end - length, stretched(usual.firstStart)),
    );
    return [...bars, { task, state: "expected", start: now + start, end: now + end, tasks: pending } satisfies Bar];
  });
}

/** `bars` are of one state, in the order of their starts. */
function merged(bars: Bar[]): Bar[] {
  const size = Math.ceil(bars.length / MAX_BARS_PER_STAGE);
  if (size === 1) return bars;
  return Array.from({ length: Math.ceil(bars.length / size) }, (_, at) => {
    const group = bars.slice(at * size, (at + 1) * size);
    const { task, state, start, expectedEnd } = group[0]!;
    return {
      task,
      state,
      start,
      end: Math.max(...group.map(({ end }) => end)),
      expectedEnd: expectedEnd && Math.max(...group.map((bar) => bar.expectedEnd ?? 0)),
      tasks: sum(group.map(({ tasks }) => tasks)),
    };
  });
}
