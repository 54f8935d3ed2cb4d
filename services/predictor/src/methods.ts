import { predict } from "./predict.ts";
import type { View } from "./view.ts";

/** Throws `InvalidInput` for the caller's mistakes. Long work must give way to other callers now and then. */
export type Method = (params: unknown, view: View) => Promise<unknown>;

/** Each is both the RPC method NAME and the route `POST /v1/NAME`. */
export const METHODS = new Map<string, Method>([["predict", predict]]);
