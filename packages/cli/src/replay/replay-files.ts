import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { type AskTime, replay } from "@runcast/evaluation";
import { type HistoryOptions, loadHistory } from "../history-options.ts";
import { type ModelOptions, modelSettingsOf } from "../model-options.ts";
import { progressBar } from "../terminal.ts";
import { formatReplay } from "./format.ts";

export interface ReplayCommandOptions extends HistoryOptions, ModelOptions {
  predictions?: string;
  at: AskTime;
  startEvents: boolean;
  json?: boolean;
}

export async function replayFiles(files: string[], options: ReplayCommandOptions): Promise<void> {
  const settings = await modelSettingsOf(options);
  const events = await loadHistory(files, options);
  const { predictions } = options;
  if (predictions !== undefined) {
    refuseToOverwrite(files, predictions);
    // A path that cannot be written should fail now, not after the work.
    writeFileSync(predictions, "");
  }

  const lines: string[] = [];
  const progress = progressBar("Replaying");
  const report = replay(events, {
    settings,
    askAt: options.at,
    startEvents: options.startEvents,
    threads: availableParallelism(),
    onPrediction: predictions === undefined ? undefined : (prediction) => lines.push(`${JSON.stringify(prediction)}\n`),
    onProgress: progress.update,
  });
  progress.stop();

  if (predictions !== undefined) writeFileSync(predictions, lines.join(""));
  if (report.untimedEvents > 0)
    console.error(`${report.untimedEvents} events have no timestamps and were taken in file order.`);
  if (report.eventsWithoutSubmission > 0) {
    console.error(
      `${report.eventsWithoutSubmission} events have no submittedAt and were predicted at their start, without the host.`,
    );
  }
  console.log(options.json ? JSON.stringify(report, null, 2) : formatReplay(report));
}

function refuseToOverwrite(inputs: string[], output: string): void {
  if (existsSync(output) && inputs.some((input) => existsSync(input) && realpathSync(input) === realpathSync(output))) {
    throw new Error(`--predictions would overwrite the history in ${output}`);
  }
}
