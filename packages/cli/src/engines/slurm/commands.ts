import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { type ListedJob, type NamingRules, readSqueue, squeueFormat } from "@runcast/importers";

const TIMEOUT_MS = 120_000;
/** Room for about half a million jobs. */
const MAX_OUTPUT_BYTES = 2 ** 28;

/** Slurm's commands print local times. */
export const localZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Without the settings by which users change what squeue and sinfo list, and how times are printed. */
export function slurmEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !/^(SQUEUE|SINFO)_/.test(name));
  return { ...Object.fromEntries(kept), SLURM_TIME_FORMAT: "standard" };
}

/** What one of Slurm's commands prints. If it fails, the error has Slurm's own words. */
export async function slurmOutput(program: string, args: string[], timeout = TIMEOUT_MS): Promise<string> {
  try {
    const options = { env: slurmEnvironment(), maxBuffer: MAX_OUTPUT_BYTES, timeout };
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw failureOf(program, error);
  }
}

export function failureOf(program: string, error: unknown): Error {
  const { code, status, signal, stderr } = error as Record<string, string | number | null | undefined>;
  if (code === "ENOENT") return new Error(`${program} is not on PATH`);
  const said = String(stderr ?? "").trim();
  return new Error(said ? `${program}: ${said}` : `${program} failed with ${code ?? status ?? signal}`);
}

/** The jobs that squeue's options select, in one call. Slurm still lists a job for some minutes after its end. */
export async function listJobs(selection: string[], naming: NamingRules): Promise<ListedJob[]> {
  const separator = `|${randomUUID().slice(0, 8)}|`;
  const args = ["--noheader", "--all", "--array", "--states=all", `--Format=${squeueFormat(separator)}`, ...selection];
  return readSqueue(await slurmOutput("squeue", args), { separator, timezone: localZone(), naming });
}
