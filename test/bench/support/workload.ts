import type { PredictionRequestInput, TaskEventInput } from "@runcast/contract";
import { scatter } from "../../support/runs.ts";

const EPOCH_MS = Date.parse("2020-01-01T00:00:00Z");
const START_EVERY_MS = 600_000;
const TASKS_PER_WORKFLOW = 5;
const SAMPLES_PER_RUN = 24;
const BATCH_EVENTS = 1_000;
const GIB = 2 ** 30;

const MACHINES = [
  { type: "m5.xlarge", vcpus: 4, memoryBytes: 16 * GIB, slowness: 1 },
  { type: "c6i.2xlarge", vcpus: 8, memoryBytes: 16 * GIB, slowness: 0.8 },
  { type: "r5.4xlarge", vcpus: 16, memoryBytes: 128 * GIB, slowness: 1.1 },
];
const REFERENCES = [
  { name: "human", gibibytes: 6 },
  { name: "mouse", gibibytes: 5 },
  { name: "fly", gibibytes: 1 },
  { name: "yeast", gibibytes: 0.2 },
];

/** Run `index` of task type `type`: an aligner on a sample that no other run of the type has had. */
function draw(type: number, index: number) {
  const chance = (stream: number) => scatter(index * 1.37 + type * 0.618 + stream * 0.1013);
  const choose = <T>(stream: number, options: T[]) => options[Math.floor(chance(stream) * options.length)]!;
  const { slowness, ...machine } = choose(0, MACHINES);
  const reference = choose(1, REFERENCES);
  const bytes = Math.round(1e8 * 100 ** chance(2));
  const inputs = {
    bytes,
    reads: Math.round(bytes / (60 + 40 * chance(3))),
    mode: choose(4, ["paired", "single"]),
    reference: reference.name,
    sorted: chance(5) < 0.5,
  };
  const run = `run-${Math.floor(index / SAMPLES_PER_RUN)}`;
  const task = `step-${type % TASKS_PER_WORKFLOW}`;
  const request = {
    id: `${run}/${task}/S${index}/1`,
    workflow: `pipeline-${Math.floor(type / TASKS_PER_WORKFLOW)}`,
    task,
    run,
    subject: `S${index}`,
    machine: { provider: "aws", host: `${machine.type}-${Math.floor(chance(6) * 8)}`, ...machine },
    inputs,
  } satisfies PredictionRequestInput;
  return { request, slowness, reference, noise: (stream: number) => 0.9 + 0.2 * chance(7 + stream) };
}

export function requestOf(type: number, index: number): PredictionRequestInput {
  return draw(type, index).request;
}

/** Costs interact and have a step, so that forests take part in the blend, as they do on real traces. */
function eventOf(type: number, index: number): TaskEventInput {
  const { request, slowness, reference, noise } = draw(type, index);
  const { inputs, machine } = request;
  const workingBytes = reference.gibibytes * GIB + (inputs.sorted ? 2 : 0.1) * inputs.bytes;
  const spill = workingBytes > machine.memoryBytes / 2 ? 1.8 : 1;
  const aligning = (inputs.reads / 5e4) * (inputs.mode === "paired" ? 1.6 : 1) * spill * slowness * noise(0);
  const durationSeconds = Math.round(10 * (5 + 8 * reference.gibibytes + aligning / machine.vcpus ** 0.8)) / 10;
  const startedAtMs = EPOCH_MS + index * START_EVERY_MS + (type % TASKS_PER_WORKFLOW) * 20_000;
  return {
    ...request,
    startedAt: new Date(startedAtMs).toISOString(),
    finishedAt: new Date(startedAtMs + durationSeconds * 1000).toISOString(),
    durationSeconds,
    usage: {
      userCpuSeconds: Math.round(aligning + 8 * reference.gibibytes),
      systemCpuSeconds: Math.round((2 + inputs.bytes / 2e8) * spill * noise(1)),
      peakMemoryBytes: Math.round(Math.min(workingBytes, machine.memoryBytes / 2) * noise(2)),
      readBytes: Math.round(inputs.bytes * spill + reference.gibibytes * GIB),
      writeBytes: Math.round(inputs.bytes * (inputs.sorted ? 0.4 : 0.7) * noise(3)),
    },
  };
}

export interface Load {
  types: number;
  runsPerType: number;
  firstType?: number;
  firstRun?: number;
  /** Task types whose workflow runs are under way together. Their events take turns. */
  together?: number;
}

function* eventsOf({
  types,
  runsPerType,
  firstType = 0,
  firstRun = 0,
  together = types,
}: Load): Generator<TaskEventInput> {
  const range = (from: number, count: number, end: number) =>
    Array.from({ length: Math.min(count, end - from) }, (_, at) => from + at);
  for (let firstIndex = 0; firstIndex < runsPerType; firstIndex += SAMPLES_PER_RUN) {
    for (let from = 0; from < types; from += together) {
      for (const index of range(firstIndex, SAMPLES_PER_RUN, runsPerType)) {
        for (const type of range(from, together, types)) yield eventOf(firstType + type, firstRun + index);
      }
    }
  }
}

export function* batchesOf(load: Load): Generator<TaskEventInput[]> {
  let batch: TaskEventInput[] = [];
  for (const event of eventsOf(load)) {
    if (batch.push(event) < BATCH_EVENTS) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}
