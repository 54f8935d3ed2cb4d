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

/** A quoted cell that goes on in the next line. Its separators would make the row look wider than the header. */
const OPEN_CELL = /[\t,;|]"[^"]*$/;

/** Each of the first lines as a header, since a title or a prompt can stand above the real one. */
export function possibleHeaders(source: Source, delimiter?: string): Header[] {
  return headLines(source).map(({ line, text: written }) => {
    const text = OPEN_CELL.test(written.replaceAll('""', "")) ? `${written}"` : written;
    const readings = (delimiter ? [delimiter] : delimitersIn(text)).map((candidate) => {
      return { line, names: splitCells(text, candidate).map((name) => name.trim()), delimiter: candidate };
    });
    return readings.reduce((best, reading) => (isBetter(reading, best) ? reading : best));
  });
}

/** With `||` between its names, a header has more cells when it is split at `|`, but no more names. */
function isBetter(reading: Header, best: Header): boolean {
  const named = ({ names }: Header) => names.filter(Boolean).length;
  // A separator that splits nothing loses a tie, as in a row whose other cells are empty.
  return (
    named(reading) > named(best) ||
    (named(reading) === named(best) && best.names.length === 1 && reading.names.length > 1)
  );
}

/** Nextflow and sacct take any text as the separator: it is what follows the first name. The likeliest come first. */
function delimitersIn(text: string): string[] {
  const afterFirstName = /^\s*[\w%]+([^\w%]+)/.exec(text)?.[1];
  if (!afterFirstName) return USUAL_DELIMITERS;
  if (!USUAL_DELIMITERS.some((delimiter) => text.includes(delimiter))) return ["\t", afterFirstName];
  // Spaces and quotes belong to the next cell, and a repeated comma or tab is a column with no name.
  const isChosen = !/[\s"']|^[,;]+$/.test(afterFirstName);
  if (isChosen) return [afterFirstName, ...USUAL_DELIMITERS];
  return afterFirstName.trim() ? [...USUAL_DELIMITERS, afterFirstName] : USUAL_DELIMITERS;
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
