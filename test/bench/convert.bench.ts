import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { judge, printTable, type Target, whole } from "./support/report.ts";

const MAX_MEGABYTES = 300;
/** The cost of a row in the whole file, over its cost in a quarter of it. */
const MAX_GROWTH = 1.5;

const { values } = parseArgs({ options: { rows: { type: "string", default: "1000000" }, only: { type: "string" } } });
const rows = Number(values.rows);

const local = (row: number) => new Date(1.7e12 + row * 7_000).toISOString().slice(0, 19);
const hex = (row: number) => row.toString(16).padStart(8, "0");
const lineage = (row: number) => ({
  eventType: row % 2 ? "COMPLETE" : "START",
  eventTime: `${local(row)}Z`,
  run: { runId: `${hex(row >> 1)}-0000-7000-8000-000000000000` },
  job: { namespace: "etl", name: `load_${(row >> 1) % 50}` },
});

const FORMATS: Record<string, { header?: string; line: (row: number) => string }> = {
  events: {
    line: (row) =>
      JSON.stringify({ id: `run/${row}`, task: `t${row % 50}`, durationSeconds: row % 900, inputs: { bytes: row } }),
  },
  nextflow: {
    header: "task_id\thash\tname\tstatus\texit\tsubmit\tduration\trealtime\t%cpu\tpeak_rss\trchar\twchar",
    line: (row) =>
      `${row}\t${hex(row).slice(0, 2)}/${hex(row).slice(2)}\tALIGN (s${row})\tCOMPLETED\t0\t${local(row).replace("T", " ")}.250` +
      `\t7m 8s\t${row % 59}.2s\t47.6%\t206.9 MB\t39.5 MB\t42.4 KB`,
  },
  sacct: {
    header: "JobID|JobName|User|State|Submit|Start|End|Elapsed|Timelimit|ReqMem|TotalCPU|MaxRSS",
    line: (row) =>
      `${row}|sim|u${row % 90}|COMPLETED|${local(row)}|${local(row + 1)}|${local(row + 2)}|00:00:07|01:00:00|4G|00:06.120|`,
  },
  swf: {
    header: "; UnixStartTime: 1700000000",
    line: (row) => `${row} ${row * 7} 30 ${row % 900} 16 -1 -1 16 3600 -1 1 ${row % 90} 1 -1 1 -1 -1 -1`,
  },
  openlineage: { line: (row) => JSON.stringify(lineage(row)) },
  table: {
    header: "task,startedAt,durationSeconds,inputs.bytes,inputs.mode",
    line: (row) => `t${row % 50},${local(row)},${row % 900}.5,${row},paired`,
  },
};

/** Makes the child report its own CPU time and peak memory as it exits. */
const REPORT = `data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))`;

function convert(file: string, count: number, { header, line }: (typeof FORMATS)[string]) {
  writeFileSync(file, header ? `${header}\n` : "");
  for (let from = 0; from < count; from += 10_000) {
    appendFileSync(
      file,
      Array.from({ length: Math.min(10_000, count - from) }, (_, at) => `${line(from + at)}\n`).join(""),
    );
  }
  const { status, stderr } = spawnSync(process.execPath, ["--import", REPORT, "dist/runcast.js", "convert", file], {
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
  });
  if (status !== 0 || !stderr.includes("0 repeats, 0 skipped")) throw new Error(stderr);
  const usage: NodeJS.ResourceUsage = JSON.parse(stderr.trim().split("\n").at(-1) ?? "");
  return { cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6, megabytes: (usage.maxRSS * 1024) / 1e6 };
}

const folder = mkdtempSync(join(tmpdir(), "runcast-convert-"));
const measured: string[][] = [];
const targets: Target[] = [];
try {
  for (const [name, format] of Object.entries(FORMATS)) {
    if (values.only && !values.only.split(",").includes(name)) continue;
    const quarter = convert(join(folder, "history"), rows / 4, format);
    const { cpuSeconds, megabytes } = convert(join(folder, "history"), rows, format);
    const growth = cpuSeconds / (4 * quarter.cpuSeconds);
    measured.push([name, whole(rows), cpuSeconds.toFixed(1)]);
    targets.push(
      { what: `${name}: peak MB`, value: megabytes, atMost: MAX_MEGABYTES },
      { what: `${name}: cost per row, over a quarter's`, value: growth, atMost: MAX_GROWTH },
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}
printTable(["format", "rows", "CPU s"], measured);
judge(targets);
