import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RuncastClient } from "@runcast/client";
import { DEFAULT_DATA_FOLDER, ENDPOINTS_FILE, endpointsSchema, type Tokens } from "@runcast/contract";
import type { ConnectionOptions } from "./connection-option.ts";

/** A person at a terminal would rather wait for a busy system than be told to try again. */
const TIMEOUT_MS = 60_000;

/** A copy for other users leaves out the full token. Commands use HTTP alone, so the Redis address is dropped. */
const handedOutSchema = endpointsSchema
  .omit({ redis: true })
  .partial({ token: true, askToken: true, reportToken: true });

export function connect(options: ConnectionOptions): RuncastClient {
  return new RuncastClient({ ...locate(options), timeoutMs: TIMEOUT_MS });
}

/**
 * The running system: the one in `--data`, else at RUNCAST_URL, else in RUNCAST_DATA_DIR or the default data folder.
 * No option takes the token, because any user of the machine can read a process's arguments.
 */
export function locate({ data }: ConnectionOptions): { http: string } & Partial<Tokens> {
  const { RUNCAST_URL, RUNCAST_TOKEN, RUNCAST_ASK_TOKEN, RUNCAST_REPORT_TOKEN, RUNCAST_DATA_DIR } = process.env;
  if (data === undefined && RUNCAST_URL) {
    const [token, askToken, reportToken] = [RUNCAST_TOKEN, RUNCAST_ASK_TOKEN, RUNCAST_REPORT_TOKEN].map(
      (each) => each?.trim() || undefined,
    );
    if (!(token ?? askToken ?? reportToken)) throw new Error("RUNCAST_URL is set, but RUNCAST_TOKEN is not");
    return { http: RUNCAST_URL, token, askToken, reportToken };
  }
  return readEndpoints(join(data ?? (RUNCAST_DATA_DIR || DEFAULT_DATA_FOLDER), ENDPOINTS_FILE));
}

function readEndpoints(file: string) {
  try {
    return handedOutSchema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch (error) {
    // A parser's message could quote the file's secrets.
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT") throw new Error(`cannot read ${file}: ${code ?? "it is not what `runcast up` wrote"}`);
    throw new Error(
      `no running system: ${file} does not exist. Start \`runcast up\`, name its folder with --data, or set RUNCAST_URL and RUNCAST_TOKEN`,
    );
  }
}
