import { execFileSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RuncastClient } from "@runcast/client";
import { limitsRequestSchema } from "@runcast/contract";
import { type NamingRules, parseNamingRules, SACCT_FIELDS } from "@runcast/importers";
import { checked } from "@runcast/planning";
import { connect } from "../../connection.ts";
import type { ConnectionOptions } from "../../connection-option.ts";
import { importHistory, SomeRejected } from "../../import-history.ts";
import { type NamingOptions, namingRulesOf } from "../../naming-options.ts";
import { periodMsOf, ratioOf, secondsOf } from "../../planning/arguments.ts";
import { failureOf, localZone, slurmEnvironment } from "./commands.ts";
import { QueueWatch, squeueSelection } from "./queue.ts";
import { type ResizeOptions, Resizer } from "./resize.ts";

export interface SyncOptions extends ConnectionOptions, NamingOptions {
  since: string;
  every?: string;
  resize?: boolean;
  risk?: string;
  logOnly?: boolean;
}

/** The controller hands records to the accounting daemon late when either is busy or restarts. */
const OVERLAP_SECONDS = 3_600;
const SACCT_TIMEOUT_MS = 30 * 60_000;
/** With a period, these select the jobs that ended in it, however they did. */
const ENDED_STATES = "BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,RV,TO";

/** Each pass reports the jobs that have ended, then those that wait or run, and then resizes. */
export async function syncSlurm(sacctOptions: string[], options: SyncOptions): Promise<void> {
  const periodMs = options.every === undefined ? undefined : periodMsOf(options.every);
  const firstMs = Date.now() - 1000 * secondsOf("--since", options.since)!;
  const naming = parseNamingRules(await namingRulesOf(options));
  const selection = squeueSelection(sacctOptions);
  const resizeOptions = resizeOptionsOf(options, selection, naming);
  const client = connect(options);
  const queue = selection && new QueueWatch(selection, naming);
  const resizer = resizeOptions && new Resizer(client, resizeOptions);
  if (!queue) warn(new Error("the queue is not reported, since squeue cannot select the jobs that these options do"));

  let [fromMs, lastSavings] = [firstMs, ""];
  const pass = async () => {
    const startedMs = Date.now();
    const hasLooked = await queue?.look().then(() => true, warn);
    const rejection = await importSince(fromMs, sacctOptions, options, queue?.comments ?? new Map()).catch((error) => {
      if (error instanceof SomeRejected) return error;
      throw error;
    });
    // A pass that fails is covered by the next, since the period starts at the last one that sent all its jobs.
    fromMs = Math.max(firstMs, startedMs - 1000 * OVERLAP_SECONDS);
    if (queue && hasLooked) {
      queue.forgetUnlistedComments();
      console.log(await queue.report(client));
    }
    await resizer?.pass();
    const savings = await savingsLine(client, naming, firstMs);
    if (savings && savings !== lastSavings) console.log(savings);
    lastSavings = savings;
    if (rejection) throw rejection;
  };
  if (periodMs === undefined) return pass();
  for (;;) {
    await pass().catch(warn);
    await sleep(periodMs);
  }
}

function warn(error: Error): void {
  console.error(`runcast: ${error.message}`);
}

function resizeOptionsOf(
  { resize, risk, logOnly }: SyncOptions,
  selection: string[] | undefined,
  naming: NamingRules,
): ResizeOptions | undefined {
  if (!resize) {
    if (risk !== undefined || logOnly)
      throw new Error(`${logOnly ? "--log-only" : "--risk"} does nothing without --resize`);
    return undefined;
  }
  if (!selection || selection.some((option) => /^--(clusters|user)=/.test(option))) {
    throw new Error("with --resize, jobs can be selected only by --accounts, --jobs, --name, --partition and --qos");
  }
  const request = checked(limitsRequestSchema, { task: "any", risk: ratioOf("--risk", risk) });
  return { selection, naming, risk: request.risk, logsOnly: Boolean(logOnly || process.env.RUNCAST_LOG_ONLY) };
}

/** Empty where no job has asked for advice, or the token may only report. */
async function savingsLine(client: RuncastClient, { workflow }: NamingRules, sinceMs: number): Promise<string> {
  const request = { workflow, since: new Date(Math.max(0, sinceMs)).toISOString() };
  const savings = await client.savings(request).catch(() => undefined);
  return savings?.total.attempts ? savings.summary : "";
}

async function importSince(
  fromMs: number,
  sacctOptions: string[],
  options: SyncOptions,
  comments: ReadonlyMap<string, string>,
): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "runcast-sacct-"));
  const report = join(folder, "sacct");
  try {
    writeReport(report, [
      "--allusers",
      "--duplicates",
      "--parsable2",
      `--format=${SACCT_FIELDS}`,
      `--starttime=now-${Math.ceil((Date.now() - fromMs) / 1000)}`,
      "--endtime=now",
      `--state=${ENDED_STATES}`,
      ...sacctOptions,
    ]);
    const isOnlyHeader = statSync(report).size <= `${SACCT_FIELDS}\n`.length;
    if (isOnlyHeader) return console.log("no job ran to its end in this period");
    await importHistory([report], { ...options, format: "sacct", timezone: localZone(), slurmSync: { comments } });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A month of a large cluster's jobs does not fit in memory, so it goes to a file. */
function writeReport(path: string, args: string[]): void {
  const file = openSync(path, "w");
  try {
    const env = slurmEnvironment();
    execFileSync("sacct", args, { env, stdio: ["ignore", file, "inherit"], timeout: SACCT_TIMEOUT_MS });
  } catch (error) {
    throw failureOf("sacct", error);
  } finally {
    closeSync(file);
  }
}
