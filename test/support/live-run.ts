import { endOf, historyOf, playRun, startOf } from "../../packages/planning/test/pipeline.ts";

/**
 * The events of a made-up workflow up to now: `earlierRuns` whole ones, a day apart, and `share` of the way through one
 * more. That one is played with `latest` in place of the same options.
 */
export function eventsUntilNow({ workflow, earlierRuns, share, latest = {}, ...options }) {
  const current = playRun(earlierRuns, { ...options, ...latest });
  const startMs = Math.min(...current.map(startOf));
  const cutMs = startMs + share * (endOf(current.at(-1)) - startMs);
  const shiftMs = Date.now() - cutMs;
  const moved = (atMs: number) => new Date(atMs + shiftMs).toISOString();
  return [...historyOf(earlierRuns, options), ...current]
    .filter((event) => startOf(event) <= cutMs)
    .flatMap((event) => {
      const { id, run, task, subject } = event;
      const start = { id, workflow, run, task, subject, status: "running", startedAt: moved(startOf(event)) };
      const end = { ...start, status: event.status, finishedAt: moved(endOf(event)) };
      return endOf(event) <= cutMs ? [start, end] : [start];
    })
    .sort((a, b) => Date.parse(a.finishedAt ?? a.startedAt) - Date.parse(b.finishedAt ?? b.startedAt));
}
