import { execFileSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SACCT_FIELDS } from "@runcast/importers";
import type { ConnectionOptions } from "../connection-option.ts";
import { importHistory, SomeRejected } from "../import-history.ts";
import type { NamingOptions } from "../naming-options.ts";
import { periodMsOf, secondsOf } from "../planning/arguments.ts";

export interface SyncOptions extends ConnectionOptions, NamingOptions {
  since: string;
  every?: string;
}

/** The controller hands records to the accounting daemon late when either is busy or restarts. */
const OVERLAP_SECONDS = 3_600;
const SACCT_TIMEOUT_MS = 30 * 60_000;

/** A pass that fails is covered by the next, since the period starts at the last one that sent all its jobs. */
export async function syncSacct(sacctOptions: string[], options: SyncOptions): Promise<void> {
  const periodMs = options.every === undefined ? undefined : periodMsOf(options.every);
  const firstMs = Date.now() - 1000 * secondsOf("--since", options.since)!;
  let fromMs = firstMs;
  if (periodMs === undefined) return importSince(fromMs, sacctOptions, options);
  for (;;) {
    const startedMs = Date.now();
    const isSent = await importSince(fromMs, sacctOptions, options).then(
      () => true,
      (error: Error) => {
        console.error(`runcast: ${error.message}`);
        return error instanceof SomeRejected;
      },
    );
    if (isSent) fromMs = Math.max(firstMs, startedMs - 1000 * OVERLAP_SECONDS);
    await sleep(periodMs);
  }
}

async function importSince(fromMs: number, sacctOptions: string[], options: SyncOptions): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "runcast-sacct-"));
  const report = join(folder, "sacct");
  try {
    // With a period, RUNNING selects the jobs that ran at any time in it.
    const period = [`--starttime=now-${Math.ceil((Date.now() - fromMs) / 1000)}`, "--endtime=now", "--state=RUNNING"];
    writeReport(report, [
      "--allusers",
      "--duplicates",
      "--parsable2",
      `--format=${SACCT_FIELDS}`,
      ...period,
      ...sacctOptions,
    ]);
    const isOnlyHeader = statSync(report).size <= `${SACCT_FIELDS}\n`.length;
    if (isOnlyHeader) return console.log("no job ran in this period");
    await importHistory([report], {
      ...options,
      format: "sacct",
      timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function writeReport(path: string, args: string[]): void {
  const file = openSync(path, "w");
  try {
    const env = { ...process.env, SLURM_TIME_FORMAT: "standard" };
    execFileSync("sacct", args, { env, stdio: ["ignore", file, "inherit"], timeout: SACCT_TIMEOUT_MS });
  } catch (error) {
    const { code, status } = error as { code?: string; status?: number };
    throw new Error(code === "ENOENT" ? "sacct is not on PATH" : `sacct failed with ${code ?? status}`);
  } finally {
    closeSync(file);
  }
}
