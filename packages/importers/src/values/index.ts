// These need nothing of Node and load quickly, so the dashboard's form and `runcast run` can use them too.
export { parseInput } from "./inputs.ts";
export { parseNumber } from "./numbers.ts";
export { parseDuration, parseSize } from "./units.ts";
