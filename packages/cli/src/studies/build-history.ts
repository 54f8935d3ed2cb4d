import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatasetSampler, datasetFeatures, type SamplingOptions } from "@runcast/studies/datasets";
import { progressBar } from "../terminal.ts";

const SAMPLE_PATH = "{}";
/** A command that fails on this many samples in a row is wrong, not unlucky. */
const MAX_FAILURES_IN_A_ROW = 5;
const QUOTED_CHARACTERS = 2000;

export interface BuildOptions extends SamplingOptions {
  task: string;
  workflow?: string;
  runs: number;
}

interface Timing {
  /** Absent when the command could not be started. */
  eventLine?: string;
  /** The end of its standard error, when it failed. */
  complaint?: string;
}

/** Miu and Missier's way to make a history. The runs go one at a time, so that none slows another. */
export async function buildHistory(dataset: string, command: string[], options: BuildOptions): Promise<void> {
  if (!command.some((word) => word.includes(SAMPLE_PATH))) {
    throw new Error(`the command must have ${SAMPLE_PATH} where the sample's path goes`);
  }
  if ((options.minRows ?? 1) > options.maxRows) throw new Error("--min-rows is above --max-rows");
  const sampler = await DatasetSampler.open(dataset, options);

  const folder = mkdtempSync(join(tmpdir(), "runcast-samples-"));
  const stop = new AbortController();
  const interrupt = () => stop.abort();
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);

  const sample = join(folder, `sample.${sampler.format}`);
  const progress = progressBar("Timing");
  const failures = { inAll: 0, inARow: 0 };
  try {
    for (let done = 0; done < options.runs; done++) {
      writeFileSync(sample, sampler.next());
      // `runcast run` carries on without features, which here would waste every run.
      if (done === 0) await datasetFeatures(sample, { extractor: options.extractor });
      const { eventLine, complaint } = await timeOnSample(command, sample, options, stop.signal);
      if (stop.signal.aborted) throw new Error(`stopped after ${done} runs`);
      if (eventLine === undefined) throw new Error(complaint?.replace(/^runcast: /, ""));
      process.stdout.write(eventLine);
      failures.inAll += Number(complaint !== undefined);
      failures.inARow = complaint === undefined ? 0 : failures.inARow + 1;
      if (failures.inARow === Math.min(MAX_FAILURES_IN_A_ROW, options.runs)) {
        throw new Error(`the command failed on ${failures.inARow} samples in a row\n${complaint}`.trim());
      }
      progress.update(done + 1, options.runs);
    }
  } finally {
    progress.stop();
  }
  console.error(`Runs timed: ${options.runs}, of which ${failures.inAll} failed.`);
}

/** Through `runcast run`, so that these events are measured and described exactly as later real ones will be. */
async function timeOnSample(
  command: string[],
  sample: string,
  options: BuildOptions,
  stop: AbortSignal,
): Promise<Timing> {
  const { task, workflow, extractor = [] } = options;
  const [eventFile, errorFile] = [`${sample}.event`, `${sample}.errors`];
  const flags = [
    `--task=${task}`,
    `--dataset=${sample}`,
    `--out=${eventFile}`,
    ...(workflow === undefined ? [] : [`--workflow=${workflow}`]),
    ...extractor.map((path) => `--extractor=${path}`),
  ];
  const words = command.map((word) => word.replaceAll(SAMPLE_PATH, () => sample));
  rmSync(eventFile, { force: true });

  const errors = openSync(errorFile, "w");
  const child = spawn(process.execPath, [process.argv[1]!, "run", ...flags, "--", ...words], {
    stdio: ["ignore", "ignore", errors],
  });
  closeSync(errors);
  const end = () => child.kill();
  stop.addEventListener("abort", end);
  const [exitCode] = await once(child, "exit");
  stop.removeEventListener("abort", end);
  return {
    eventLine: existsSync(eventFile) ? readFileSync(eventFile, "utf8") : undefined,
    complaint: exitCode === 0 ? undefined : readFileSync(errorFile, "utf8").slice(-QUOTED_CHARACTERS).trim(),
  };
}
