import { setImmediate } from "node:timers/promises";
import { Piscina } from "piscina";
import type { TaskHistory } from "../history.ts";
import { type JOBS, type JobMessage, type Material, perform } from "./jobs.ts";

type Jobs = typeof JOBS;
type ArgumentsOf<Job> = Job extends (material: Material, ...args: infer Rest) => unknown ? Rest : never;

export type RunJob = <Name extends keyof Jobs>(
  name: Name,
  ...args: ArgumentsOf<Jobs[Name]>
) => Promise<ReturnType<Jobs[Name]>>;

export interface PoolOptions {
  threads: number;
  seed: number;
  onProgress?: (doneJobs: number, knownJobs: number) => void;
}

/** A job's result depends on its arguments and the seed alone, so the number of threads changes nothing. */
export async function withPool<T>(
  histories: readonly TaskHistory[],
  { threads, seed, onProgress }: PoolOptions,
  study: (run: RunJob) => Promise<T>,
): Promise<T> {
  const material: Material = { runsByType: histories.map(({ runs }) => runs), seed };
  const filename = new URL("./study.worker.js", import.meta.url).href;
  const pool =
    threads > 1 ? new Piscina({ filename, workerData: material, minThreads: threads, maxThreads: threads }) : undefined;
  let done = 0;
  let known = 0;
  const run = async (name: JobMessage["name"], ...args: unknown[]) => {
    known++;
    const result = await (pool?.run({ name, args }) ?? setImmediate().then(() => perform(material, { name, args })));
    onProgress?.(++done, known);
    return result;
  };
  try {
    return await study(run as RunJob);
  } finally {
    await pool?.destroy();
  }
}
