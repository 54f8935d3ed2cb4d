export type {
  ForecastRequestInput,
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
  TaskEventInput,
  WorkflowForecast,
} from "@runcast/contract";
export * from "./client.ts";
export { type FailureKind, RuncastError } from "./error.ts";
