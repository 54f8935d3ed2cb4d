import { pipeline } from "node:stream/promises";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";

export interface ExportOptions extends ConnectionOptions {
  workflow?: string;
}

export async function exportHistory(task: string | undefined, options: ExportOptions): Promise<void> {
  const query = new URLSearchParams();
  if (task !== undefined) query.set("task", task);
  if (options.workflow !== undefined) query.set("workflow", options.workflow);
  const lines = await connect(options).download(`/v1/export?${query.toString()}`);
  try {
    await pipeline(lines, process.stdout, { end: false });
  } catch (error) {
    // A reader such as `head` may stop early.
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "EPIPE") throw new Error(`the export is incomplete: ${message}`);
  }
}
