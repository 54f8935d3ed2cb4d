export type {
  ForecastRequestInput,
  LimitAdvice,
  LimitsRequestInput,
  MachineChoice,
  MachinesRequestInput,
  Overruns,
  OverrunsRequestInput,
  Prediction,
  PredictionRequestInput,
  Receipt,
  TaskEventInput,
  WorkflowForecast,
} from "@runcast/contract";
export * from "./client.ts";
export { type FailureKind, RuncastError } from "./error.ts";
export type * from "./methods.ts";
