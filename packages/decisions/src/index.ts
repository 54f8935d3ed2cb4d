export * from "./decision.ts";
export * from "./guard.ts";
export * from "./rails.ts";
export * from "./sums.ts";
export * from "./wording.ts";
