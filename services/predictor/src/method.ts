import { LIMITS, type Parsed, type PredictionRequest } from "@runcast/contract";
import type { Forecast } from "@runcast/model";
import { inSlices } from "@runcast/planning";
import { InvalidInput, valueOrThrow } from "@runcast/service-kit";
import { type HasLeft, turnTaker } from "./turns.ts";
import type { View } from "./view.ts";

/** Throws `InvalidInput` for the caller's mistakes. Long work must give way to other callers, with `turnTaker`. */
export type Method = (params: unknown, view: View, hasLeft: HasLeft, isOperator?: boolean) => Promise<unknown>;

/** A method that answers one request about a task, or an array of them, from their forecasts. */
export function oneOrMany<Request extends PredictionRequest>(
  parse: (value: unknown) => Parsed<Request>,
  answer: (request: Request, forecast: Forecast) => unknown,
): Method {
  return batched(parse, async (requests, view) =>
    (await view.forecasts(requests)).map((forecast, at) => answer(requests[at]!, forecast)),
  );
}

/** A method that takes one request or an array, and answers a few at a time. */
export function batched<Request>(
  parse: (value: unknown) => Parsed<Request>,
  answerAll: (requests: Request[], view: View) => Promise<unknown[]>,
): Method {
  return async (params, view, hasLeft) => {
    if (!Array.isArray(params)) return (await answerAll([valueOrThrow(parse(params))], view))[0];
    if (params.length > LIMITS.batchItems) {
      throw new InvalidInput(`params: has more than ${LIMITS.batchItems} requests`, "params");
    }
    return inSlices(params, { giveWay: turnTaker(hasLeft) }, (slice, start) => {
      const requests = slice.map((item, at) => itemOrThrow(parse(item), start + at));
      return answerAll(requests, view);
    });
  };
}

function itemOrThrow<T>(parsed: Parsed<T>, index: number): T {
  if (parsed.ok) return parsed.value;
  const prefix = parsed.field ? `[${index}].` : `[${index}]: `;
  throw new InvalidInput(prefix + parsed.reason, parsed.field ? prefix + parsed.field : `[${index}]`);
}
