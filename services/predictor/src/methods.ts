import { parseRequest, type Questions } from "@runcast/contract";
import { limitAdvice, parseLimitsRequest } from "@runcast/planning";
import { type Method, oneOrMany } from "./method.ts";
import { forecast, machines, overruns, runs, timeline } from "./planning.ts";

/** What answers each question that the contract declares. */
const ANSWERS: Record<keyof Questions, Method> = {
  predict: oneOrMany(parseRequest, (_request, { prediction }) => prediction),
  limits: oneOrMany(parseLimitsRequest, limitAdvice),
  machines,
  forecast,
  runs,
  timeline,
  overruns,
};

export const METHODS: ReadonlyMap<string, Method> = new Map(Object.entries(ANSWERS));
