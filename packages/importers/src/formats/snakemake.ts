import { LIMITS, type TaskEventInput } from "@runcast/contract";
import { unquotedRows } from "../tables/delimited.ts";
import type { Header } from "../tables/header.ts";
import { isObject } from "../text/json.ts";
import type { Source } from "../text/source.ts";
import { ValueError } from "../values/errors.ts";
import { type Fields, jsonFields } from "../values/fields.ts";
import { parsePythonDict } from "../values/python-literals.ts";
import { digest, known, numbersAndFlags, total } from "../values/records.ts";
import { MEBIBYTE } from "../values/units.ts";
import type { ImportContext, JobNames, JsonFormat, TextFormat } from "./format.ts";
import { attempt, attemptRecord, findHeader, Layout, spellingOf } from "./rows.ts";
import { namesInPath } from "./snakemake-paths.ts";

const MISSING = /^(-|NA|None|null|nan)$/i;

type Dict = Record<string, unknown>;

function benchmarkHeader(source: Source, delimiter?: string): Header | undefined {
  return findHeader(source, delimiter, (has) => has("s") && (has("h:m:s") || has("max_rss")));
}

export const snakemakeTable: TextFormat = {
  name: "snakemake",
  recognises: (source, { delimiter }) => benchmarkHeader(source, delimiter) !== undefined,
  createReader: (context) => ({
    async *read(source, path) {
      const header = benchmarkHeader(source, context.options.delimiter);
      if (!header) throw new Error("no header line of a Snakemake benchmark, with the columns s and h:m:s");
      const { decimal } = spellingOf(source, header);
      const layout = new Layout(header.names, { decimal, missing: MISSING, kilobyte: 1024 }, context);
      const file = new BenchmarkFile(path, context);
      for await (const row of unquotedRows(source, header)) {
        if ("problem" in row) yield { path, line: row.line, skipped: row.problem };
        else {
          const fields = layout.fields(row);
          yield attempt(path, row.line, () => file.event(fields, (name) => parsePythonDict(fields.text(name) ?? "")));
        }
      }
    },
  }),
};

export const snakemakeLines: JsonFormat = {
  name: "snakemake",
  recognises: (record) => "s" in record && ("h:m:s" in record || "max_rss" in record),
  createReader: (context) => ({
    async *read(records, path) {
      const file = new BenchmarkFile(path, context);
      for await (const record of records) {
        yield attemptRecord(path, record, (job) => {
          return file.event(jsonFields(job, MISSING), (name) => (isObject(job[name]) ? job[name] : {}));
        });
      }
    },
  }),
};

/** One job's benchmark, with a row per repeat. */
class BenchmarkFile {
  readonly #path: string;
  readonly #context: ImportContext;
  #namesInPath?: JobNames;
  #rows = 0;

  constructor(path: string, context: ImportContext) {
    this.#path = path;
    this.#context = context;
  }

  event(job: Fields, dict: (name: string) => Dict): TaskEventInput {
    const durationSeconds = job.seconds("s");
    if (durationSeconds === undefined) throw new ValueError("s: the duration is missing");
    const { task, subject } = this.#namesOf(job, dict("wildcards"));
    const resources = jsonFields(dict("resources"), /^<TBD>$/);
    const usage = known({
      // Jobs too short to be sampled report zero.
      cpuSeconds: job.number("cpu_time") || undefined,
      peakMemoryBytes: job.bytes("max_rss", MEBIBYTE) || undefined,
      readBytes: job.bytes("io_in", MEBIBYTE),
      writeBytes: job.bytes("io_out", MEBIBYTE),
    });
    this.#rows += 1;
    return {
      id: digest([task, subject, this.#rows, durationSeconds, usage]),
      task,
      subject,
      durationSeconds,
      batchJob: { name: nameOfRow(durationSeconds, job.number("max_rss")), seenBy: "scheduler" },
      limits: known({
        seconds: resources.seconds("runtime", 60),
        memoryBytes: requestedBytes(resources, job.number("threads")),
      }),
      inputs: known({
        bytes: inputBytes(dict("input_size_mb")),
        threads: job.number("threads"),
        ...numbersAndFlags(dict("params")),
      }),
      usage: wasMeasured(job, durationSeconds) ? usage : undefined,
    };
  }

  #namesOf(job: Fields, wildcards: Dict): JobNames {
    const task = job.text("rule_name");
    if (task === undefined) return (this.#namesInPath ??= namesInPath(this.#path, this.#context));
    const values = Object.keys(wildcards)
      .sort()
      .map((name) => wildcards[name]);
    return { task, subject: values.filter(isScalar).join(",").slice(0, LIMITS.nameCharacters) || undefined };
  }
}

/** The logger plugin gives a job's benchmark the same name, so that a job which it has reported is not counted again. */
function nameOfRow(seconds: number, mebibytes = 0): string {
  return `benchmark/${Math.round(seconds * 1e4)}/${Math.round(mebibytes * 100)}`;
}

/** The Slurm executor prefers `mem_mb_per_cpu` where a rule has both. */
function requestedBytes(resources: Fields, threads = 1): number | undefined {
  const perCpu = resources.bytes("mem_mb_per_cpu", 1e6);
  if (perCpu) return perCpu * (resources.number("cpus_per_task") ?? threads);
  return resources.bytes("mem_mb", 1e6) ?? resources.bytes("mem_mib", MEBIBYTE);
}

const IDLE_CLIENT = { seconds: 10, cpuShare: 0.01, mebibytes: 200 };

/**
 * A benchmark sees only the job's own processes. A small one that idles is a client of the work, such as `docker run`,
 * and its memory says nothing of what the work needs.
 */
function wasMeasured(job: Fields, seconds: number): boolean {
  const cpuShare = (job.number("cpu_time") ?? ((job.number("mean_load") ?? 100) / 100) * seconds) / seconds;
  const isSmall = (job.number("max_rss") ?? 0) < IDLE_CLIENT.mebibytes;
  return !(seconds >= IDLE_CLIENT.seconds && cpuShare < IDLE_CLIENT.cpuShare && isSmall);
}

function isScalar(value: unknown): boolean {
  return typeof value !== "object";
}

function inputBytes(mebibytesByFile: Dict): number | undefined {
  const mebibytes = total(Object.values(mebibytesByFile).map((size) => (typeof size === "number" ? size : undefined)));
  return mebibytes === undefined ? undefined : Math.round(mebibytes * MEBIBYTE);
}
