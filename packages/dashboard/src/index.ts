export * from "./pass.ts";
export type * from "./views.ts";
