import { parseRequest } from "@runcast/contract";
import { limitAdvice, parseLimitsRequest } from "@runcast/planning";
import { type Method, oneOrMany } from "./method.ts";
import { forecast, machines, overruns } from "./planning.ts";

/** Each is both the RPC method NAME and the route `POST /v1/NAME`. */
export const METHODS = new Map<string, Method>([
  ["predict", oneOrMany(parseRequest, (_request, { prediction }) => prediction)],
  ["limits", oneOrMany(parseLimitsRequest, limitAdvice)],
  ["machines", machines],
  ["forecast", forecast],
  ["overruns", overruns],
]);
