import { type PredictionRequest, parseWith, withoutNulls } from "@runcast/contract";
import type { Forecast } from "@runcast/model";
import type { z } from "zod";

/** What planning needs of its host: the predictor service, or a command with a history. */
export interface Oracle {
  forecasts(requests: PredictionRequest[]): Promise<Forecast[]> | Forecast[];
  /** Called after each small piece of work. The host may serve others meanwhile, or throw to end the work. */
  giveWay(): Promise<void> | void;
}

/** The caller's mistake. The message starts with the field. */
export class PlanningError extends Error {
  readonly field: string;

  constructor(field: string, problem: string) {
    super(field ? `${field}: ${problem}` : problem);
    this.field = field;
  }
}

export const SLICE_ITEMS = 20;

/** `within` is the path to the value, where it is part of a larger request. */
export function checked<T>(schema: z.ZodType<T>, value: unknown, within?: string): T {
  const parsed = parseWith(schema, withoutNulls(value));
  if (parsed.ok) return parsed.value;
  const problem = parsed.field ? parsed.reason.slice(`${parsed.field}: `.length) : parsed.reason;
  throw new PlanningError([within, parsed.field].filter(Boolean).join("."), problem);
}

/** Maps a long list piece by piece. `work` also gets the position at which its slice starts. */
export async function inSlices<Item, Result>(
  items: readonly Item[],
  oracle: Pick<Oracle, "giveWay">,
  work: (slice: Item[], start: number) => Promise<Result[]> | Result[],
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += SLICE_ITEMS) {
    results.push(...(await work(items.slice(start, start + SLICE_ITEMS), start)));
    await oracle.giveWay();
  }
  return results;
}
