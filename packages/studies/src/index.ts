export { type EvaluateOptions, type Evaluation, evaluate } from "./evaluate/evaluate.ts";
export { evaluationReport } from "./evaluate/report.ts";
export { type Predictability, type PredictabilityOptions, predictability } from "./predictability/predictability.ts";
export { predictabilityReport } from "./predictability/report.ts";
