import { eventSchema, limitsRequestSchema } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { DEFAULT_SETTINGS, Engine } from "@runcast/model";
import { limitAdvice } from "../src/index.ts";
import { GIB } from "./support.ts";

export const HOUR = 3600;
export const OWN = { seconds: 16 * HOUR, memoryBytes: 72 * GIB };

/** A system that trains no model, since limits need none. Tasks are `align` unless they say otherwise. */
export function adviser(history = [], seed = 1) {
  const engine = new Engine(DEFAULT_SETTINGS);
  const random = seededRandom(seed);
  let [serial, clockMs] = [0, Date.UTC(2026, 0, 1)];
  const learn = (events) => {
    for (const fields of events) {
      const event = eventSchema.parse({ id: `e${++serial}`, task: "align", ...fields });
      clockMs = Math.max(clockMs + 1, Date.parse(event.finishedAt) || 0);
      engine.learn(event, clockMs);
    }
  };
  const ask = (fields = {}) => {
    const request = limitsRequestSchema.parse({ task: "align", ...fields });
    return limitAdvice(request, engine.forecast(request));
  };

  /**
   * Runs jobs side by side under the advice, so that one that needs more is killed. A job has its request's fields,
   * what it `needs`, and perhaps the share of its limit that it `fills`.
   */
  const follow = (jobs, { retries = true, ...wishes } = {}) => {
    const outcomes = jobs.map(({ needs, fills, ...spec }) => {
      const request = { ...spec, limits: OWN, ...wishes };
      const attempts = [];
      for (let [advice, atMs] = [ask(request), clockMs + 1000]; ; ) {
        const limits = { seconds: advice.seconds ?? OWN.seconds, memoryBytes: advice.memoryBytes ?? OWN.memoryBytes };
        const isTooLarge = needs.memoryBytes > limits.memoryBytes;
        const endReason = isTooLarge ? "memory" : needs.seconds > limits.seconds ? "timeout" : undefined;
        const seconds = Math.min(limits.seconds, isTooLarge ? needs.seconds / 2 : needs.seconds);
        const peakMemoryBytes = fills ? fills * limits.memoryBytes : needs.memoryBytes;
        attempts.push({
          ...spec,
          limits,
          ownLimits: request.limits,
          startedAt: new Date(atMs).toISOString(),
          finishedAt: new Date((atMs += Math.ceil(1000 * seconds))).toISOString(),
          durationSeconds: seconds,
          ...(endReason ? { status: "failed", endReason } : { usage: { peakMemoryBytes } }),
        });
        if (!endReason || !retries) return { needs, attempts, first: attempts[0].limits };
        advice = ask({ ...request, lastAttempt: { limits, endReason } });
      }
    });
    learn(outcomes.flatMap(({ attempts }) => attempts).sort((a, b) => a.finishedAt.localeCompare(b.finishedAt)));
    return outcomes;
  };

  const noise = (deviation) =>
    Math.exp(deviation * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
  learn(history);
  return { engine, learn, ask, follow, noise, random };
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
