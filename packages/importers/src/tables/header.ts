import { parse } from "csv-parse/sync";
import { FILE_LIMITS } from "../text/limits.ts";
import { headLines } from "../text/lines.ts";
import type { Source } from "../text/source.ts";

export interface Header {
  line: number;
  names: string[];
  delimiter: string;
}

const USUAL_DELIMITERS = ["\t", ",", ";", "|"];
/** One past the limit, so that a header with too many is noticed. */
const MAX_CELLS = FILE_LIMITS.columns + 1;

/** Each of the first lines as a header, since a title or a prompt can stand above the real one. */
export function possibleHeaders(source: Source, delimiter?: string): Header[] {
  return headLines(source).map(({ line, text }) => {
    const readings = (delimiter ? [delimiter] : delimitersIn(text)).map((candidate) => {
      return { line, names: splitCells(text, candidate).map((name) => name.trim()), delimiter: candidate };
    });
    return readings.reduce((best, reading) => (reading.names.length > best.names.length ? reading : best));
  });
}

/** Nextflow and sacct take any text as the separator: it is what follows the first name. */
function delimitersIn(text: string): string[] {
  const afterFirstName = /^\s*[\w%]+([^\w%]+)/.exec(text)?.[1];
  const isUsual = USUAL_DELIMITERS.some((delimiter) => text.includes(delimiter));
  if (!afterFirstName) return USUAL_DELIMITERS;
  return isUsual ? [...USUAL_DELIMITERS, ...(afterFirstName.trim() ? [afterFirstName] : [])] : ["\t", afterFirstName];
}

/** Engines quote nothing, but a spreadsheet that saves their files does. Stray quotes are text. */
export function splitCells(text: string, delimiter: string): string[] {
  if (!text.startsWith('"') && !text.includes(`${delimiter}"`)) return text.split(delimiter, MAX_CELLS);
  try {
    return parse(text, { delimiter, ignore_last_delimiters: MAX_CELLS, record_delimiter: "\0" })[0] ?? [];
  } catch {
    return text.split(delimiter, MAX_CELLS);
  }
}
