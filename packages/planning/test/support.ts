import { eventSchema, requestSchema } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { Predictor } from "@runcast/model";

export const GIB = 2 ** 30;

/** Runs of the task `align`, unless `fields` says otherwise. `noise(0.2)` is a log-normal factor. */
export function runs(count, fields, seed = 1) {
  const random = seededRandom(seed);
  const noise = (deviation) =>
    Math.exp(deviation * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
  return Array.from({ length: count }, (_, index) =>
    eventSchema.parse({ id: `${seed}/${index}`, task: "align", ...fields({ index, noise, random }) }),
  );
}

export function oracleOf(history) {
  const predictor = Predictor.fromHistory(history);
  return {
    predict: (request) => predictor.predict(requestSchema.parse(request)),
    forecasts: (requests) => requests.map((request) => predictor.forecast(request)),
    giveWay() {},
  };
}
