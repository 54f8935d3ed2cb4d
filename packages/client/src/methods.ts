import type {
  ForecastRequestInput,
  LimitAdvice,
  LimitsRequestInput,
  MachineChoice,
  MachinesRequestInput,
  Overruns,
  OverrunsRequestInput,
  Prediction,
  PredictionRequestInput,
  WorkflowForecast,
} from "@runcast/contract";

/** What the predictor answers, by name: over Redis RPC as that method, over HTTP as `POST /v1/NAME`. */
export interface Methods {
  predict: { params: PredictionRequestInput; result: Prediction };
  limits: { params: LimitsRequestInput; result: LimitAdvice };
  machines: { params: MachinesRequestInput; result: MachineChoice };
  forecast: { params: ForecastRequestInput; result: WorkflowForecast };
  overruns: { params: OverrunsRequestInput; result: Overruns };
}
