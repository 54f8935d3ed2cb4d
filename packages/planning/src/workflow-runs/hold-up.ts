import type { HoldUp } from "@runcast/contract";
import { rounded } from "@runcast/model";
import type { RunningTask } from "./comparison.ts";
import type { Outlook } from "./outlook.ts";
import { lengthOf } from "./shape.ts";
import { timeLeft } from "./task-times.ts";

/** As multiples of the longest that such a task or pause has taken. */
const LATE_FACTOR = 1.5;
const STALLED_FACTOR = 3;
/** Less than this is the engine's own delay, however short the tasks are. */
const MIN_STALL_SECONDS = 60;
/** Where the longest chain takes less of the time left than this, the tasks are mostly waiting for slots. */
const MIN_CHAIN_SHARE = 0.75;

/** What the finish waits for most, and whether that has taken so long that the run counts as stalled. */
export function holdUpOf({ likeliest, scenarios, chain }: Outlook): { holdingUp?: HoldUp; isStalled: boolean } {
  const { stages, observed } = likeliest.comparison;
  const first = chain[0]?.stage;
  if (!first) return { isStalled: false };
  if (stages.every(({ running }) => running.length === 0)) {
    const longestSilence = Math.max(...scenarios.map(({ comparison }) => comparison.reference.longestSilence));
    const summary = `Nothing is running, and ${first.task} is expected next.`;
    const holdingUp = { cause: "wait", summary, task: first.task, elapsedSeconds: rounded(observed.quiet) } as const;
    return { holdingUp, isStalled: isStall(observed.quiet, longestSilence) };
  }

  const leftOf = ({ span, expected }: RunningTask) => timeLeft(expected, lengthOf(span), 0.5);
  const [slowest] = first.running.toSorted((a, b) => leftOf(b) - leftOf(a));
  const elapsed = slowest ? lengthOf(slowest.span) : 0;
  const longestUsual = slowest?.longestUsual ?? Number.POSITIVE_INFINITY;
  const isLate = elapsed > LATE_FACTOR * longestUsual + 1;
  if (!slowest || (!isLate && chain.at(-1)!.seconds < MIN_CHAIN_SHARE * likeliest.workSeconds)) {
    const { task } = stages.reduce(
      (most, stage) => (stage.pending > 0 && stage.left > most.left ? stage : most),
      first,
    );
    const summary = `Tasks are waiting for their turn, above all those of ${task}.`;
    return { holdingUp: { cause: "slots", summary, task }, isStalled: false };
  }

  const { task, subject, attempt } = slowest.span;
  const name = subject === undefined ? task : `${task} of ${subject}`;
  const summary = isLate
    ? `${name} has run ${(elapsed / Math.max(1, longestUsual)).toFixed(1)} times as long as the slowest such task should.`
    : `The finish waits for ${name}.`;
  const cause = isLate ? "late-task" : "chain";
  return {
    holdingUp: { cause, summary, task, id: attempt?.id, subject, elapsedSeconds: rounded(elapsed) },
    isStalled: isStall(elapsed, longestUsual),
  };
}

function isStall(seconds: number, longestUsual: number): boolean {
  return seconds > Math.max(STALLED_FACTOR * longestUsual, longestUsual + MIN_STALL_SECONDS);
}
