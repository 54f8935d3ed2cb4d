import { setTimeout } from "node:timers/promises";

/** Sleeps, but wakes at once when the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => {});
}

/** Stops waiting after `ms`. The work itself goes on. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_resolve, reject) => {
    timer = globalThis.setTimeout(() => reject(new Error(`no answer within ${ms} ms`)), ms);
  });
  try {
    return await Promise.race([work, timeout]);
  } finally {
    clearTimeout(timer);
  }
}

/** Asks at growing intervals until the condition holds or `ms` have passed, and says which it was. */
export async function waitUntil(ms: number, condition: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadlineMs = performance.now() + ms;
  for (let intervalMs = 1; !(await condition()); intervalMs = Math.min(intervalMs * 1.5, 50)) {
    if (performance.now() > deadlineMs) return false;
    await pause(intervalMs);
  }
  return true;
}

/** Runs the work handed to it one piece at a time, in order. */
export function oneAtATime(): <T>(work: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    // The chain must hold on to neither a failure nor a result.
    last = Promise.allSettled([result]).then(() => {});
    return result;
  };
}
