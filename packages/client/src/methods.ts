import type { Prediction, PredictionRequestInput } from "@runcast/contract";

/** What the predictor answers, by name: over Redis RPC as that method, over HTTP as `POST /v1/NAME`. */
export interface Methods {
  predict: { params: PredictionRequestInput; result: Prediction };
}
