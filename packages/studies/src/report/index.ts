export { barsByName, COLOURS, dotsByName, type NamedValues, raeAxis } from "./charts.ts";
export { reportHtml } from "./html.ts";
export * from "./report.ts";
export { wrapped } from "./wrap.ts";
