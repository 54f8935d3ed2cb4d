import { pipeline } from "node:stream/promises";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";

export interface ExportOptions extends ConnectionOptions {
  workflow?: string;
  setAside?: boolean;
}

export async function exportHistory(task: string | undefined, options: ExportOptions): Promise<void> {
  if (options.setAside && task !== undefined) throw new Error("--set-aside takes no task");
  const query = new URLSearchParams();
  if (task !== undefined) query.set("task", task);
  if (options.workflow !== undefined) query.set("workflow", options.workflow);
  const lines = await connect(options).download(options.setAside ? "/v1/set-aside" : `/v1/export?${query.toString()}`);
  try {
    await pipeline(lines, process.stdout, { end: false });
  } catch (error) {
    // A reader such as `head` may stop early.
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "EPIPE") throw new Error(`the export is incomplete: ${message}`);
  }
}
