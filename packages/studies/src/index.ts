export { type EvaluateOptions, evaluate } from "./evaluate/evaluate.ts";
export { evaluationReport } from "./evaluate/report.ts";
export { predictability } from "./predictability/predictability.ts";
export { predictabilityReport } from "./predictability/report.ts";
