import type { Oracle } from "../oracle.ts";

/** Work that yields wherever its host may serve others. A service does it in turns, and a replay at once. */
export type Work<Result> = Generator<void, Result, void>;

export function atOnce<Result>(work: Work<Result>): Result {
  for (let step = work.next(); ; step = work.next()) if (step.done) return step.value;
}

export async function inTurns<Result>(work: Work<Result>, host: Pick<Oracle, "giveWay">): Promise<Result> {
  for (let step = work.next(); ; step = work.next()) {
    if (step.done) return step.value;
    await host.giveWay();
  }
}
