import { parseRequest, type Questions } from "@runcast/contract";
import { limits, savings } from "./decisions/questions.ts";
import { type Method, oneOrMany } from "./method.ts";
import { forecast, machines, overruns, runs, timeline } from "./planning.ts";
import { queues, wait } from "./waits.ts";

/** What answers each question that the contract declares. */
const ANSWERS: Record<keyof Questions, Method> = {
  predict: oneOrMany(parseRequest, (_request, { prediction }) => prediction),
  limits,
  savings,
  machines,
  forecast,
  runs,
  timeline,
  overruns,
  wait,
  queues,
};

export const METHODS: ReadonlyMap<string, Method> = new Map(Object.entries(ANSWERS));
