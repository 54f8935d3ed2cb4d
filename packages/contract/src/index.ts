export * from "./event.ts";
export * from "./limits.ts";
export * from "./parse.ts";
export * from "./prediction.ts";
export * from "./request.ts";
export * from "./task-key.ts";
export * from "./wire.ts";
