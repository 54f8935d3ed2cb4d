export * from "./learner.ts";
export * from "./random.ts";
