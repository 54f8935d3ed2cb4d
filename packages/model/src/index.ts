export { type Distribution, quantilesOf, rounded } from "./estimate.ts";
export { statedSpan } from "./event-time.ts";
export { FeatureEncoder } from "./features/encoder.ts";
export { type Features, INDICATOR_PREFIX, INPUT_PREFIX, preRuntimeFeatures } from "./features/features.ts";
export * from "./journal.ts";
export { Knowledge } from "./knowledge.ts";
export type { Forecast, ModelLookup } from "./live/forecast.ts";
export {
  type Advice,
  adviseLimits,
  type Limits,
  type PerResource,
  perResource,
  RESOURCES,
  type Resource,
  usedBy,
} from "./live/limits.ts";
export { decodeModel, encodeModel, NewerModelError } from "./model-codec.ts";
export { distinctFinished, Predictor } from "./predictor.ts";
export * from "./settings.ts";
export * from "./statistics.ts";
export type { TaskModel } from "./task-model.ts";
export * from "./train.ts";
export { fitTwoStage, TwoStage, type TwoStageOptions } from "./two-stage.ts";
export * from "./workflow-runs/index.ts";
