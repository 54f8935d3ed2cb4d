export { Forest, type ForestOptions, fitForest, forestLearner } from "./forest/forest.ts";
export type { ForestSettings } from "./forest/grow.ts";
export * from "./forest/quantile-forest.ts";
export * from "./learner.ts";
export * from "./random.ts";
export * from "./registry.ts";
