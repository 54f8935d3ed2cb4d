import type { Parsed } from "@runcast/contract";
import { messageOf } from "./log.ts";

/** The caller's mistake: HTTP 400, or JSON-RPC's "invalid params". */
export class InvalidInput extends Error {
  readonly statusCode = 400;
  readonly field: string;

  constructor(message: string, field = "") {
    super(message);
    this.field = field;
  }
}

/** Nothing is wrong with the request, and sending it again later is safe: HTTP 503. */
export class Unavailable extends Error {
  readonly statusCode = 503;
}

export function valueOrThrow<T>(parsed: Parsed<T>): T {
  if (parsed.ok) return parsed.value;
  throw new InvalidInput(parsed.reason, parsed.field);
}

/** Reports any failure of a dependency as `Unavailable`, under the dependency's name. */
export async function needing<T>(dependency: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Unavailable) throw error;
    throw new Unavailable(`${dependency} is unavailable: ${messageOf(error)}`);
  }
}
