import type { PredictionRequest } from "@runcast/contract";
import type { Forecast } from "@runcast/model";
import type { Oracle } from "./oracle.ts";

/**
 * Work that yields wherever its host may serve others, and yields requests where it needs their forecasts.
 * A service does it in turns, and a replay at once.
 */
export type Work<Result> = Generator<PredictionRequest[] | undefined, Result, Forecast[]>;

export function atOnce<Result>(work: Work<Result>, forecast: (request: PredictionRequest) => Forecast): Result {
  let step = work.next();
  while (!step.done) step = work.next(step.value?.map(forecast) ?? []);
  return step.value;
}

export async function inTurns<Result>(work: Work<Result>, oracle: Oracle): Promise<Result> {
  let step = work.next();
  while (!step.done) {
    await oracle.giveWay();
    step = work.next(step.value ? await oracle.forecasts(step.value) : []);
  }
  return step.value;
}
