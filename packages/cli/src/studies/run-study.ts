import { accessSync, constants, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { TaskEvent } from "@runcast/contract";
import { type Report, reportHtml } from "@runcast/studies/report";
import { loadHistory } from "../history-options.ts";
import { provenance } from "../provenance.ts";
import { reportText } from "../report-text.ts";
import { type Progress, progressBar } from "../terminal.ts";
import type { StudyOptions } from "./options.ts";

type Study<Result> = (
  events: TaskEvent[],
  shared: { only?: string[]; onProgress: Progress["update"] },
) => Promise<Result>;

/** Reads the history, runs the study on it, prints its results and writes its page. */
export async function runStudy<Result>(
  files: string[],
  options: StudyOptions,
  study: Study<Result>,
  reportOf: (result: Result) => Report,
): Promise<void> {
  try {
    accessSync(dirname(options.report), constants.W_OK);
  } catch {
    throw new Error(`the report cannot be written to ${options.report}; name another place with --report`);
  }
  const events = await loadHistory(files, options);
  // --task names the rows of a table that has no such column. Whoever gives it means to study that task.
  const only = options.only ?? (options.task === undefined ? undefined : [options.task]);
  const progress = progressBar("Fitting");
  const result = await study(events, { only, onProgress: progress.update }).finally(progress.stop);

  const report = reportOf(result);
  report.facts.unshift(...provenance(files, events.length));
  console.log(options.json ? JSON.stringify(result, null, 2) : reportText(report));
  writeFileSync(options.report, reportHtml(report));
  console.error(`The report, with plots, is in ${options.report}`);
}
