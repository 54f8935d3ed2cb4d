export * from "./health.ts";
export * from "./pass.ts";
export * from "./plain-words.ts";
export type * from "./views.ts";
