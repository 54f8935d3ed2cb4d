export type { Prediction, PredictionRequestInput, Receipt, TaskEventInput } from "@runcast/contract";
export * from "./client.ts";
export { type FailureKind, RuncastError } from "./error.ts";
export type * from "./methods.ts";
