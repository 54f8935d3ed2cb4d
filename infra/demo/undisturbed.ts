import { cpus } from "node:os";
import { setTimeout } from "node:timers/promises";

const WATCH_MS = 200;
const IDLE_CORES = 0.3;
/** The job itself keeps one core busy. */
const ALONE_CORES = 1.25;

/** Runs a single-threaded job on an idle machine, and again if other work turned up meanwhile and skewed its timing. */
export async function undisturbed(job: () => void): Promise<void> {
  do {
    while ((await busyCoresDuring(() => setTimeout(WATCH_MS))) > IDLE_CORES);
  } while ((await busyCoresDuring(job)) > ALONE_CORES);
}

async function busyCoresDuring(activity: () => unknown): Promise<number> {
  const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  const before = { busyMs: busyMs(), wallMs: performance.now() };
  await activity();
  return (busyMs() - before.busyMs) / (performance.now() - before.wallMs);
}
