// Made-up workflow runs, played by a small scheduler, and a way to ask about one of them part of the way through.
import { eventSchema } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { DEFAULT_SETTINGS, Engine } from "@runcast/model";
import { atOnce, forecastFromEvents } from "../src/index.ts";

const FIRST_START_MS = Date.UTC(2026, 2, 1);
const DAY_MS = 86_400_000;

/** Each has a task per sample, unless it is `once`. */
export const PIPELINE = [
  { task: "index", seconds: 60, once: true, after: [] },
  { task: "trim", seconds: 120, after: ["index"] },
  { task: "qc", seconds: 60, after: ["trim"] },
  { task: "align", seconds: 400, after: ["trim"] },
  { task: "count", seconds: 100, after: ["align"] },
  { task: "report", seconds: 120, once: true, after: ["count", "qc"] },
];

/** The events of the run `r<day>`, in the order of their ends. `slowness` gives each attempt's factor. */
export function playRun(day, options = {}) {
  const { stages = PIPELINE, samples = 12, slots = 4, waitSeconds = 1, slowness = () => 1, failureRate = 0 } = options;
  const random = seededRandom(day + 1);
  const tasks = [];
  for (const { task, seconds, once, after } of stages) {
    for (let sample = 0; sample < (once ? 1 : samples); sample++) {
      const subject = once ? undefined : `s${day}-${sample}`;
      const parents = tasks.filter(
        (other) => after.includes(other.task) && (once || (other.subject ?? subject) === subject),
      );
      tasks.push({ task, subject, sample, seconds, parents });
    }
  }
  const timeOf = (seconds) => new Date(FIRST_START_MS + day * DAY_MS + 1000 * seconds).toISOString();
  const [waiting, running, events] = [new Set(tasks), [], []];
  for (let now = 0; waiting.size + running.length > 0; ) {
    for (const task of waiting) {
      if (running.length >= slots || !task.parents.every(({ id }) => id)) continue;
      waiting.delete(task);
      const fails = random() < failureRate;
      const seconds = task.seconds * slowness(task) * (0.9 + 0.2 * random()) * (fails ? 0.5 : 1);
      running.push({ task, fails, start: now + waitSeconds, end: now + waitSeconds + seconds });
    }
    const { task, fails, start, end } = running.sort((a, b) => b.end - a.end).pop();
    const id = `${day}/${events.length}`;
    now = end;
    if (fails) waiting.add(task);
    else task.id = id;
    const parents = options.statesParents ? task.parents.map((parent) => parent.id) : undefined;
    const fields = { id, workflow: "w", run: `r${day}`, task: task.task, subject: task.subject, parents };
    const status = fails ? "failed" : "succeeded";
    events.push(eventSchema.parse({ ...fields, status, startedAt: timeOf(start), finishedAt: timeOf(end) }));
  }
  return events;
}

export const startOf = (event) => Date.parse(event.startedAt);
export const endOf = (event) => Date.parse(event.finishedAt);

/** An engine that has learned what had been reported by `nowMs`. It trains no models, so past runs answer. */
export function runsAt(events, nowMs, { reportsStarts = true } = {}) {
  const reports = events.flatMap((event) => [
    ...(reportsStarts
      ? [[startOf(event), { ...event, status: "running", finishedAt: undefined, durationSeconds: undefined }]]
      : []),
    [endOf(event), event],
  ]);
  const engine = new Engine(DEFAULT_SETTINGS);
  for (const [atMs, event] of reports.sort((a, b) => a[0] - b[0])) if (atMs <= nowMs) engine.learn(event, atMs);
  return engine;
}

export function answer(question, params, engine, nowMs, waitOf) {
  return atOnce(question(params, { source: engine.knowledge, nowMs, waitOf }), (request) => engine.forecast(request));
}

export const ask = (engine, run, nowMs, fields = {}) =>
  answer(forecastFromEvents, { workflow: "w", run, ...fields }, engine, nowMs);

/** The forecast when this share of the run's length had passed, with the truth and the error as a share of that length. */
export function partWay(history, events, share, { reportsStarts, ...fields } = {}) {
  const [startMs, endMs] = [Math.min(...events.map(startOf)), endOf(events.at(-1))];
  const nowMs = startMs + share * (endMs - startMs);
  const forecast = ask(runsAt([...history, ...events], nowMs, { reportsStarts }), events[0].run, nowMs, fields);
  const actual = (endMs - nowMs) / 1000;
  const isInside = forecast.quantiles?.p05 <= actual && actual <= forecast.quantiles?.p95;
  return { ...forecast, actual, isInside, error: (1000 * Math.abs(forecast.seconds - actual)) / (endMs - startMs) };
}

export const historyOf = (count, options) => Array.from({ length: count }, (_, day) => playRun(day, options)).flat();
