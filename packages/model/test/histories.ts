import { eventSchema, type TaskEvent, type TaskEventInput } from "@runcast/contract";
import { type Random, seededRandom } from "@runcast/learners";
import { DEFAULT_SETTINGS, Engine, statedSpan, train } from "../src/index.ts";

const HOUR_MS = 3_600_000;
const EPOCH_MS = Date.parse("2025-01-01T00:00:00Z");

export const timeAt = (hours: number) => new Date(EPOCH_MS + hours * HOUR_MS).toISOString();

/** Multiplicative noise with a median of 1. */
export function noise(random: Random, deviation: number): number {
  return Math.exp(deviation * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
}

type Make = (random: Random, index: number) => Partial<TaskEventInput>;

/** Events without timestamps. */
export function table(count: number, seed: number, make: Make): TaskEvent[] {
  const random = seededRandom(seed);
  return Array.from({ length: count }, (_, index) => {
    const fields = make(random, index);
    return eventSchema.parse({ id: `${fields.task}-${seed}-${index}`, task: "align", ...fields });
  });
}

/** Events that start an hour apart. */
export function stream(count: number, seed: number, make: Make): TaskEvent[] {
  return table(count, seed, (random, index) => ({ startedAt: timeAt(index), ...make(random, index) }));
}

export const trueSeconds = (bytes: number) => 5 + bytes / 1e6;

/** A run whose time grows with its input, from 15 to 105 s. */
export function sized(random: Random, { factor = 1, deviation = 0.05 } = {}) {
  const bytes = Math.round(1e7 * 10 ** random());
  return { inputs: { bytes }, durationSeconds: factor * trueSeconds(bytes) * noise(random, deviation) };
}

/** Samples that go through `trim` and then `align`. Only `trim`'s output tells how long `align` takes. */
export function pipeline(samples: number, seed: number, run = "run-1"): TaskEvent[] {
  const random = seededRandom(seed);
  return Array.from({ length: samples }).flatMap((_, index) => {
    const size = 10 * 30 ** random();
    const shared = { run, submittedAt: timeAt(index) };
    const trim = { id: `${run}/trim/${index}`, task: "trim", subject: `S${index}_L1`, startedAt: timeAt(index) };
    const align = { id: `${run}/align/${index}`, task: "align", subject: `S${index}`, startedAt: timeAt(index + 0.5) };
    return [
      { ...shared, ...trim, durationSeconds: 20 * noise(random, 0.2), usage: { writeBytes: size * 1e6 } },
      { ...shared, ...align, durationSeconds: size * noise(random, 0.05) },
    ].map((event) => eventSchema.parse(event));
  });
}

export const factorOff = (actual, expected) => Math.max(actual / expected, expected / actual);

/** Learns events in the order given, training as soon as that is due. */
export function streamed(events: TaskEvent[], receivedAtMs?: number, engine = new Engine(DEFAULT_SETTINGS)) {
  for (const event of events) {
    for (const due of engine.learn(event, receivedAtMs ?? statedSpan(event).finishedAtMs))
      engine.publish(due.key, train(engine.jobFor(due)));
  }
  return engine;
}
