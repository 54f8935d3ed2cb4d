import { Option } from "commander";

export interface ConnectionOptions {
  data?: string;
}

/** Kept apart from `connect`, so that declaring a command does not load the client. */
export function connectionOption(): Option {
  return new Option(
    "--data <dir>",
    "data folder of the running system (default: RUNCAST_URL, RUNCAST_DATA_DIR or .runcast)",
  );
}
