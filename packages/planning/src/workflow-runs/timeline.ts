import type { TimelineBar, TimelineStage } from "@runcast/contract";
import { groupBy, largestOf, type RunLog } from "@runcast/model";
import { isoOf } from "../dates.ts";
import type { Answer } from "./forecast.ts";
import { tasksIn } from "./present.ts";

/** For each state. Beyond it, tasks that started one after another share a bar. */
const MAX_BARS_PER_STAGE = 40;

interface Bar extends Pick<TimelineBar, "state" | "tasks" | "id" | "subject"> {
  task: string;
  fromMs: number;
  toMs: number;
}

export function stagesOf(log: RunLog, { forecast, open, likeliest }: Answer): TimelineStage[] {
  const nowMs = Date.parse(forecast.at);
  const hasEnded = forecast.state === "ended";
  const bars = [...log.succeeded(), ...log.unsuccessful()].map(({ task, subject, status, startMs, endMs }): Bar => {
    return {
      task,
      subject,
      state: status === "succeeded" ? "finished" : status,
      tasks: 1,
      fromMs: startMs,
      toMs: endMs,
    };
  });
  for (const state of hasEnded ? (["running"] as const) : (["running", "queued"] as const)) {
    for (const { event, sinceMs } of open[state]) {
      const shown = hasEnded ? ({ state: "interrupted", toMs: log.facts.lastMs } as const) : { state, toMs: nowMs };
      bars.push({ task: event.task, subject: event.subject, id: event.id, tasks: 1, fromMs: sinceMs, ...shown });
    }
  }

  // The likeliest plan is stretched to end at the median of all of them.
  const { nodes = [] } = likeliest?.plan ?? {};
  const { ends = [], lengths = [], seconds = 0 } = likeliest?.played ?? {};
  const timeOf = (played: number) => nowMs + (seconds > 0 ? (1000 * forecast.seconds! * played) / seconds : 0);
  const expectedEnds = new Map<string | undefined, number>();
  const expected: Bar[] = [];
  for (const [at, { task, piece }] of nodes.entries()) {
    const [fromMs, toMs] = [timeOf(Math.max(0, ends[at]! - lengths[at]!)), timeOf(ends[at]!)];
    if (piece?.event) expectedEnds.set(piece.event.id, toMs);
    else if (piece) expected.push({ task, state: "expected", tasks: piece.tasks, fromMs, toMs });
  }

  const byStart = (a: Bar, b: Bar) => a.fromMs - b.fromMs;
  return Array.from(
    groupBy([...bars.sort(byStart), ...expected.sort(byStart)], ({ task }) => task),
    ([task, own]) => {
      const byState = groupBy(own, ({ state }) => state);
      const count = (state: Bar["state"]) => tasksIn(byState.get(state) ?? []);
      return {
        task,
        finished: count("finished"),
        failed: count("failed"),
        cancelled: count("cancelled"),
        interrupted: count("interrupted"),
        running: count("running"),
        queued: count("queued"),
        expected: count("expected"),
        bars: [...byState].flatMap(([state, all]) =>
          merged(all, state === "expected" ? 1 : MAX_BARS_PER_STAGE, expectedEnds),
        ),
      };
    },
  );
}

/** `bars` are of one state, in the order of their starts. */
function merged(bars: Bar[], limit: number, expectedEnds: Map<string | undefined, number>): TimelineBar[] {
  const size = Math.ceil(bars.length / limit);
  return Array.from({ length: Math.ceil(bars.length / size) }, (_, at) => {
    const group = bars.slice(at * size, (at + 1) * size);
    const { state, fromMs, id, subject } = group[0]!;
    const expectedMs = state === "running" ? largestOf(group.map((bar) => expectedEnds.get(bar.id) ?? 0)) : 0;
    return {
      state,
      from: isoOf(fromMs),
      to: isoOf(largestOf(group.map(({ toMs }) => toMs))),
      expectedEnd: expectedMs > 0 ? isoOf(expectedMs) : undefined,
      tasks: tasksIn(group),
      ...(group.length === 1 ? { id, subject } : {}),
    };
  });
}
