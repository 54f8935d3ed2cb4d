export { barsByName, COLOURS, dotsByName, raeAxis } from "./charts.ts";
export { reportHtml } from "./html.ts";
export * from "./report.ts";
export { wrapped } from "./wrap.ts";
