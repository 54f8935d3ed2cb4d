export * from "./read.ts";
export type { SumRow } from "./rows.ts";
export * from "./write.ts";
