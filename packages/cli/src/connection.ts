import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RuncastClient } from "@runcast/client";
import { DEFAULT_DATA_FOLDER, ENDPOINTS_FILE, endpointsSchema } from "@runcast/contract";
import type { ConnectionOptions } from "./connection-option.ts";

/** A person at a terminal would rather wait for a busy system than be told to try again. */
const TIMEOUT_MS = 60_000;

export function connect(options: ConnectionOptions): RuncastClient {
  return new RuncastClient({ ...locate(options), timeoutMs: TIMEOUT_MS });
}

/**
 * The running system: the one in `--data`, else at RUNCAST_URL, else in RUNCAST_DATA_DIR or the default data folder.
 * No option takes the token, because any user of the machine can read a process's arguments.
 */
export function locate({ data }: ConnectionOptions): { http: string; token: string } {
  const { RUNCAST_URL, RUNCAST_TOKEN, RUNCAST_DATA_DIR } = process.env;
  if (data === undefined && RUNCAST_URL) {
    if (!RUNCAST_TOKEN) throw new Error("RUNCAST_URL is set, but RUNCAST_TOKEN is not");
    return { http: RUNCAST_URL, token: RUNCAST_TOKEN.trim() };
  }
  const { http, token } = readEndpoints(join(data ?? (RUNCAST_DATA_DIR || DEFAULT_DATA_FOLDER), ENDPOINTS_FILE));
  return { http, token };
}

function readEndpoints(file: string) {
  try {
    return endpointsSchema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch (error) {
    // A parser's message could quote the file's secrets.
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT") throw new Error(`cannot read ${file}: ${code ?? "it is not what `runcast up` wrote"}`);
    throw new Error(
      `no running system: ${file} does not exist. Start \`runcast up\`, name its folder with --data, or set RUNCAST_URL and RUNCAST_TOKEN`,
    );
  }
}
