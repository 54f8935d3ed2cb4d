import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { type AskTime, replay } from "@runcast/evaluation";
import { type HistoryOptions, loadHistory } from "../history-options.ts";
import { type ModelOptions, modelSettingsOf } from "../model-options.ts";
import { secondsOf } from "../planning/arguments.ts";
import { progressBar } from "../terminal.ts";
import { formatFinishTimes, formatReplay } from "./format.ts";

const DEFAULT_EVERY_SECONDS = 600;

export interface ReplayCommandOptions extends HistoryOptions, ModelOptions {
  predictions?: string;
  finishTimes?: string;
  every?: string;
  at: AskTime;
  startEvents: boolean;
  json?: boolean;
}

export async function replayFiles(files: string[], options: ReplayCommandOptions): Promise<void> {
  const settings = await modelSettingsOf(options);
  const events = await loadHistory(files, options);
  const predictions = outputFile("--predictions", options.predictions, files);
  const finishTimes = outputFile("--finish-times", options.finishTimes, files);
  const everySeconds = secondsOf("--every", options.every) ?? DEFAULT_EVERY_SECONDS;
  if (options.every !== undefined && !finishTimes) throw new Error("--every needs --finish-times");

  const progress = progressBar("Replaying");
  const report = replay(events, {
    settings,
    askAt: options.at,
    startEvents: options.startEvents,
    threads: availableParallelism(),
    onPrediction: predictions?.add,
    finishTimes: finishTimes && { everySeconds, onAnswer: finishTimes.add },
    onProgress: progress.update,
  });
  progress.stop();

  for (const output of [predictions, finishTimes]) output?.save();
  if (report.untimedEvents > 0)
    console.error(`${report.untimedEvents} events have no timestamps and were taken in file order.`);
  if (report.eventsWithoutSubmission > 0) {
    console.error(
      `${report.eventsWithoutSubmission} events have no submittedAt and were predicted at their start, without the host.`,
    );
  }
  console.log(options.json ? JSON.stringify(report, null, 2) : formatReplay(report));
  if (report.finishTimes && !options.json) console.log(`\n${formatFinishTimes(report.finishTimes)}`);
}

/** JSON lines for `path`, if one was given. A path that cannot be written fails now, and not after the work. */
function outputFile(flag: string, path: string | undefined, inputs: string[]) {
  if (path === undefined) return undefined;
  if (existsSync(path) && inputs.some((input) => existsSync(input) && realpathSync(input) === realpathSync(path))) {
    throw new Error(`${flag} would overwrite the history in ${path}`);
  }
  writeFileSync(path, "");
  const lines: string[] = [];
  return {
    add: (line: object) => void lines.push(`${JSON.stringify(line)}\n`),
    save: () => writeFileSync(path, lines.join("")),
  };
}
