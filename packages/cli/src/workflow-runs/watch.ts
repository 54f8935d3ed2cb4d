import { setTimeout } from "node:timers/promises";
import { type RuncastClient, RuncastError } from "@runcast/client";
import type { RunForecast } from "@runcast/contract";
import { SingleBar } from "cli-progress";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { periodMsOf, secondsOf } from "../planning/arguments.ts";
import { durationText, rangeText, warn } from "../planning/output.ts";
import { chanceText, printable } from "../terminal.ts";
import { chosenRun, type RunChoice } from "./choose.ts";
import { endText, failureText, nameOf, progressText, WRAPPING_UP } from "./wording.ts";

export interface WatchOptions extends ConnectionOptions, RunChoice {
  deadline?: string;
  every: string;
  json?: boolean;
}

/** Follows a run until it ends. The exit code is 0 only if it is known to have succeeded. */
export async function watchRun(options: WatchOptions): Promise<void> {
  const periodMs = periodMsOf(options.every);
  const ask = asker(connect(options), options);
  let forecast: RunForecast | undefined | "away" = await ask();
  const screen = options.json ? undefined : new Screen();
  try {
    for (; forecast === "away" || forecast?.state !== "ended"; forecast = await ask().catch(awayOrThrow)) {
      if (screen) screen.show(forecast);
      else if (typeof forecast === "object") console.log(JSON.stringify(forecast));
      await setTimeout(periodMs);
    }
  } finally {
    screen?.stop();
  }
  console.log(screen ? endText(forecast) : JSON.stringify(forecast));
  if (forecast.outcome !== "succeeded" || forecast.isGuess) process.exitCode = 1;
}

/** Asks about one run, which is chosen as soon as there is one. */
function asker(client: RuncastClient, options: WatchOptions): () => Promise<RunForecast | undefined> {
  const seconds = secondsOf("--deadline", options.deadline);
  const deadlineMs = seconds === undefined ? undefined : Date.now() + 1000 * seconds;
  let chosen: Required<RunChoice> | undefined;
  return async () => {
    chosen ??= await chosenRun(options, (params) => client.runs(params));
    const deadlineSeconds = deadlineMs && Math.max(0, deadlineMs - Date.now()) / 1000;
    return chosen && ((await client.forecast({ ...chosen, deadlineSeconds })) as RunForecast);
  };
}

/** A run outlasts a restart of Runcast, and so must the watch. */
function awayOrThrow(error: unknown): "away" {
  if (error instanceof RuncastError && error.kind !== "refused") return "away";
  throw error;
}

/** A bar that is redrawn on a terminal, and elsewhere a line for each change. */
class Screen {
  readonly #bar = process.stderr.isTTY
    ? new SingleBar({ format: "{bar} {text}", barsize: 20, clearOnComplete: true, linewrap: true })
    : undefined;
  #text: string | undefined;
  #hasBegun = false;

  show(forecast: RunForecast | undefined | "away"): void {
    const run = typeof forecast === "object" ? forecast : undefined;
    if (run && run.state !== "unknown" && !this.#hasBegun) {
      this.#bar?.stop();
      console.error(`Watching ${nameOf(run)}`);
      warn(run.warnings);
      this.#hasBegun = true;
    }
    const text = run
      ? statusText(run)
      : forecast
        ? "Runcast does not answer; trying again"
        : "Waiting for a run to start";
    if (!this.#bar && text !== this.#text) console.error(text);
    if (this.#bar && !this.#bar.isActive) this.#bar.start(1, 0, { text });
    this.#bar?.update(run?.progress ?? this.#bar.getProgress(), { text });
    this.#text = text;
  }

  stop(): void {
    this.#bar?.stop();
  }
}

function statusText(forecast: RunForecast): string {
  const { state, quantiles, tasks, deadlineChance, holdingUp, failure, atLeastSeconds } = forecast;
  if (state === "unknown") return `Waiting for the first event of ${nameOf(forecast)}`;
  const counts = `${tasks.finished} tasks finished, ${tasks.running} running${tasks.queued ? `, ${tasks.queued} queued` : ""}`;
  if (failure) return `${failureText(failure)}; ${counts}`;
  if (forecast.isWrappingUp) return `${counts}; ${WRAPPING_UP}`;
  if (atLeastSeconds !== undefined) return `${counts}; time left at least ${durationText(atLeastSeconds)}`;
  if (!quantiles) return `${counts}; the finish time is not known`;
  const isLate = state === "stalled" || holdingUp?.cause === "late-task";
  const parts = [
    `${progressText(forecast)} done`,
    `${state === "stalled" ? "stalled, " : ""}time left ${rangeText(quantiles, durationText)}`,
    deadlineChance === undefined ? "" : `on time ${chanceText(deadlineChance)}`,
    isLate && holdingUp ? printable(holdingUp.summary) : counts,
  ];
  return parts.filter(Boolean).join("; ");
}
