import { median } from "@runcast/model";
import { percent, textTable } from "../../packages/cli/src/terminal.ts";
import { ROUNDS, SLOWDOWN } from "./history.ts";
import type { Step } from "./play.ts";

const SHOWN_EVERY_ROUNDS = 5;
const SHOWN_AFTER_SLOWDOWN = 8;
const COLUMN_WIDTH = 11;

const PHASES = [
  ["before the slowdown", 21, SLOWDOWN.fromRound - 1],
  ["as it hit", SLOWDOWN.fromRound, SLOWDOWN.fromRound + 2],
  ["at the end", ROUNDS - 19, ROUNDS],
] as const;

const line = (cells: string[], note: string) =>
  `${cells.map((cell) => cell.padStart(COLUMN_WIDTH)).join(" ")}  ${note}`.trimEnd();

export const HEADING = line(["round", "input", "predicted", "actual", "error", "rolling RAE"], "");

/** One run as a row, or nothing for a run that shows nothing new. */
export function rowFor(step: Step, previous: Step | undefined): string | undefined {
  const { round, event, predictedSeconds, status } = step;
  const notes = notesFor(step, previous?.status);
  const justSlowed = round >= SLOWDOWN.fromRound && round < SLOWDOWN.fromRound + SHOWN_AFTER_SLOWDOWN;
  if (notes.length === 0 && !justSlowed && round % SHOWN_EVERY_ROUNDS !== 0) return undefined;
  const input = `${(Number(event.inputs?.bytes) / 1e6).toFixed(0)} MB ${String(event.inputs?.kind).padEnd(5)}`;
  const times = [predictedSeconds, event.durationSeconds].map((seconds) =>
    seconds === null ? "-" : `${seconds.toFixed(3)} s`,
  );
  return line([String(round), input, ...times, percent(errorOf(step)), percent(status.rollingRae)], notes.join("; "));
}

/** Each task's median error in each phase. */
export function summary(steps: Step[]): string {
  const rows = [...new Set(steps.map(({ event }) => event.task))].map((task) => {
    const own = steps.filter(({ event }) => event.task === task);
    const errors = PHASES.map(([, first, last]) => {
      const phase = own.filter(({ round }) => round >= first && round <= last);
      return percent(median(phase.map((step) => Math.abs(errorOf(step) ?? Number.NaN))));
    });
    return [task, ...errors, String(own.at(-1)?.status.changePointsMs.length)];
  });
  const headings = PHASES.map(([name, first, last]) => `${name} (${first}-${last})`);
  return textTable(["median error", ...headings, "drifts"], rows, { textColumns: 1 });
}

function notesFor({ round, predictedSeconds, status }: Step, before: Step["status"] | undefined): string[] {
  const { model, drifting } = status;
  const published = model && model.version !== before?.model?.version;
  return [
    predictedSeconds === null && "never seen, so no guess",
    round === SLOWDOWN.fromRound &&
      `SLOWDOWN: gzip -${SLOWDOWN.levelBefore} became -${SLOWDOWN.levelAfter}, unannounced`,
    drifting && !before?.drifting && "DRIFT detected",
    published && `${drifting ? "RETRAINED" : "trained"}: model ${model.version}`,
    !drifting && before?.drifting && "RECOVERED",
  ].filter((note) => typeof note === "string");
}

function errorOf({ predictedSeconds, event }: Step): number | undefined {
  return predictedSeconds === null ? undefined : predictedSeconds / event.durationSeconds - 1;
}
