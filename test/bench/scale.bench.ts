import { readFileSync } from "node:fs";
import { fillTopic, learningRate, newTopic, withKafka } from "./support/feed.ts";
import { judge, megabytes, printTable, sizesFromFlags, whole } from "./support/report.ts";
import { SERVICES, withStack } from "./support/stack.ts";
import { batchesOf } from "./support/workload.ts";

const sizes = sizesFromFlags({ types: 2_000, runs: 500, together: 200, threads: 2 });

const SETTLE_TIMEOUT_MS = 3_600_000;

/** Linux only. Sampling from outside would miss the peaks of checkpoints and sweeps. */
function peakBytes(pid: number): number {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]);
}

async function measure(broker: string, types: number) {
  const events = types * sizes.runs;
  console.error(`Loading ${whole(events)} events in ${whole(types)} task types`);
  const { topic, env } = await newTopic(broker);
  await fillTopic(broker, topic, batchesOf({ types, runsPerType: sizes.runs, together: sizes.together }));
  return withStack({ ...env, RUNCAST_TRAINER_THREADS: String(sizes.threads) }, async (stack) => {
    const learnedSeconds = events / (await learningRate(stack, events));
    const learnedAtMs = performance.now();
    console.error(`Learned in ${whole(learnedSeconds)} s; waiting for the trainer`);
    const status = await stack.api("predictor").settle(events, SETTLE_TIMEOUT_MS);
    if (status.taskTypes !== types) throw new Error(`there are ${status.taskTypes} task types`);
    const trainedSeconds = learnedSeconds + (performance.now() - learnedAtMs) / 1000;
    return {
      events,
      types,
      learnedMicroseconds: (1e6 * learnedSeconds) / events,
      trainedMicroseconds: (1e6 * trainedSeconds) / events,
      trainings: (await stack.api("trainer").metrics()).runcast_training_seconds_count!,
      peaks: SERVICES.map((name) => peakBytes(stack.processes[name].pid)),
      redisBytes: status.redisMemoryBytes,
    };
  });
}

await withKafka(async (broker) => {
  const tenth = await measure(broker, Math.ceil(sizes.types / 10));
  const full = await measure(broker, sizes.types);
  const row = (name: string, cell: (run: typeof full) => string) => [name, cell(tenth), cell(full)];
  printTable(
    ["", "a tenth", "full size"],
    [
      row("events", ({ events }) => whole(events)),
      row("task types", ({ types }) => whole(types)),
      row("µs per event until all are stored and learned", (run) => whole(run.learnedMicroseconds)),
      row("µs per event until no training is due", (run) => whole(run.trainedMicroseconds)),
      row("trainings", ({ trainings }) => whole(trainings)),
      ...SERVICES.map((name, at) => row(`${name}, peak MB`, ({ peaks }) => megabytes(peaks[at]!))),
      row("Redis at the end, MB", ({ redisBytes }) => megabytes(redisBytes)),
    ],
  );
  const growth = (measured: "learnedMicroseconds" | "trainedMicroseconds") => full[measured] / tenth[measured];
  judge([
    { what: "time per event until learned, over a tenth's", value: growth("learnedMicroseconds"), atMost: 1.5 },
    { what: "time per event until trained, over a tenth's", value: growth("trainedMicroseconds"), atMost: 1.5 },
    { what: "Redis memory per retained run, kB", value: full.redisBytes / full.events / 1e3, atMost: 1.2 },
    { what: "largest service, GB", value: Math.max(...full.peaks) / 1e9, atMost: 1 },
  ]);
});
