// These need nothing of Node, so the dashboard's form reads sizes and times as the importers do.
export { parseNumber } from "./numbers.ts";
export { parseDuration, parseSize } from "./units.ts";
