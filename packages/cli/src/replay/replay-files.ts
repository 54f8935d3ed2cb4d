import { availableParallelism } from "node:os";
import { limitsRequestSchema, parseWith, type SucceededEvent } from "@runcast/contract";
import { type AskTime, attemptKey, type Limits, outlookOf, replay, savingsOf } from "@runcast/evaluation";
import { replayWaits } from "@runcast/waits";
import { type HistoryOptions, loadHistory } from "../history-options.ts";
import { type ModelOptions, modelSettingsOf } from "../model-options.ts";
import { ratioOf, secondsOf } from "../planning/arguments.ts";
import { provenance } from "../provenance.ts";
import { progressBar } from "../terminal.ts";
import { openOutputs } from "./outputs.ts";
import type { ReplayResult } from "./result.ts";

const DEFAULT_EVERY_SECONDS = 600;

export interface ReplayCommandOptions extends HistoryOptions, ModelOptions {
  report?: string;
  predictions?: string;
  limits?: string;
  risk?: string;
  goal?: "least-waste";
  waits?: string;
  finishTimes?: string;
  every?: string;
  at: AskTime;
  startEvents: boolean;
  trainingSeconds?: string;
  json?: boolean;
}

export async function replayFiles(files: string[], options: ReplayCommandOptions): Promise<void> {
  const settings = await modelSettingsOf(options);
  const aim = parseWith(limitsRequestSchema.pick({ risk: true, goal: true }), {
    risk: ratioOf("--risk", options.risk),
    goal: options.goal,
  });
  if (!aim.ok) throw new Error(`--${aim.reason}`);
  const trainingSeconds = secondsOf("--training-seconds", options.trainingSeconds);
  const everySeconds = secondsOf("--every", options.every) ?? DEFAULT_EVERY_SECONDS;
  if (options.every !== undefined && options.finishTimes === undefined) throw new Error("--every needs --finish-times");
  const events = await loadHistory(files, options);
  const outputs = openOutputs(
    {
      "--predictions": options.predictions,
      "--limits": options.limits,
      "--finish-times": options.finishTimes,
      "--waits": options.waits,
      "--report": options.report,
    },
    files,
  );
  const { "--predictions": predictions, "--limits": limits, "--finish-times": finishTimes, "--report": page } = outputs;
  const waits = outputs["--waits"];
  if (waits) replayWaits(events, ({ id, waitSeconds, quantiles }) => waits.addLine({ id, waitSeconds, quantiles }));
  waits?.save();

  const advised = new Map<string, Limits>();
  const progress = progressBar("Replaying");
  const scores = replay(events, {
    settings,
    askAt: options.at,
    startEvents: options.startEvents,
    trainingSeconds,
    threads: availableParallelism(),
    limits: aim.value,
    onPrediction: predictions?.addLine,
    onLimits({ seconds, memoryBytes }, event) {
      advised.set(attemptKey(event), { seconds, memoryBytes });
      limits?.addLine({ id: event.id, seconds, memoryBytes });
    },
    finishTimes: finishTimes && { everySeconds, onAnswer: finishTimes.addLine },
    onProgress: progress.update,
  });
  progress.stop();
  for (const output of [predictions, limits, finishTimes]) output?.save();
  warnOfGuesses(scores);

  const adviceFor = (run: SucceededEvent) => advised.get(attemptKey(run));
  const savings = savingsOf(events, adviceFor, options.at);
  const { outlook, suggestedFor } = outlookOf(events, aim.value, { askAt: options.at, adviceFor });
  const tasks = savings.tasks.map((type) => ({ ...type, suggested: suggestedFor(type) }));
  const result: ReplayResult = {
    ...scores,
    savings: { ...aim.value, askedAt: options.at, ...savings, tasks, outlook },
  };
  if (options.json) console.log(JSON.stringify(result, null, 2));
  if (options.json && !page) return;

  // The plotting library takes a while to load.
  const [{ replayReport }, { reportText }, { reportHtml }] = await Promise.all([
    import("./report.ts"),
    import("../report-text.ts"),
    import("@runcast/studies/report"),
  ]);
  if (!options.json) console.log(reportText(replayReport(result, [])));
  page?.save(reportHtml(replayReport(result, provenance(files, events.length))));
  console.error(
    page ? `The report, with plots, is in ${options.report}` : "--report FILE.html writes this as a page, with plots.",
  );
}

function warnOfGuesses({ untimedEvents, eventsWithoutSubmission }: Omit<ReplayResult, "savings">): void {
  if (untimedEvents > 0) console.error(`${untimedEvents} events have no timestamps and were taken in file order.`);
  if (eventsWithoutSubmission > 0) {
    console.error(
      `${eventsWithoutSubmission} events have no submittedAt and were predicted at their start, without the host.`,
    );
  }
}
