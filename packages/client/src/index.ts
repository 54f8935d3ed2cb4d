export type {
  Decision,
  ForecastRequestInput,
  GuardedLimits,
  GuardRails,
  LimitAdvice,
  LimitsRequestInput,
  MachineChoice,
  MachinesRequestInput,
  Operations,
  Overruns,
  OverrunsRequestInput,
  Prediction,
  PredictionRequestInput,
  Questions as Methods,
  Receipt,
  Savings,
  TaskEventInput,
  WorkflowForecast,
} from "@runcast/contract";
export * from "./client.ts";
export { type FailureKind, RuncastError } from "./error.ts";
