import { setImmediate } from "node:timers/promises";
import { LIMITS, type Prediction, type PredictionRequest, parseRequest } from "@runcast/contract";
import { InvalidInput, valueOrThrow } from "@runcast/service-kit";
import type { View } from "./view.ts";

/** A large batch gives way to other callers after this many. */
const SLICE_REQUESTS = 50;

export async function predict(params: unknown, view: View): Promise<Prediction | Prediction[]> {
  if (!Array.isArray(params)) return (await predictSlice([valueOrThrow(parseRequest(params))], view))[0]!;
  if (params.length > LIMITS.batchItems) {
    throw new InvalidInput(`params: has more than ${LIMITS.batchItems} requests`, "params");
  }
  const predictions: Prediction[] = [];
  for (let start = 0; start < params.length; start += SLICE_REQUESTS) {
    if (start > 0) await setImmediate();
    const requests = params.slice(start, start + SLICE_REQUESTS).map((item, index) => parseItem(item, start + index));
    predictions.push(...(await predictSlice(requests, view)));
  }
  return predictions;
}

function parseItem(item: unknown, index: number): PredictionRequest {
  const parsed = parseRequest(item);
  if (parsed.ok) return parsed.value;
  const prefix = parsed.field ? `[${index}].` : `[${index}]: `;
  throw new InvalidInput(prefix + parsed.reason, parsed.field ? prefix + parsed.field : `[${index}]`);
}

async function predictSlice(requests: PredictionRequest[], view: View): Promise<Prediction[]> {
  const models = await view.modelsFor(requests);
  return requests.map((request) => view.knowledge.predict(request, models));
}
