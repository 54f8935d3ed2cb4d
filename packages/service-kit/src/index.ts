export * from "./config.ts";
export * from "./errors.ts";
export * from "./http.ts";
export * from "./log.ts";
export * from "./process.ts";
export * from "./secrets.ts";
export * from "./service.ts";
export * from "./waiting.ts";
