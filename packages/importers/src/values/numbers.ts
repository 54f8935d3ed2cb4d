import { AmbiguityError } from "./errors.ts";

/** With `assumed-point`, nothing in the file suggests a decimal comma, and nothing rules it out. */
export type DecimalMark = "point" | "comma" | "assumed-point";

const PLAIN = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const WITH_COMMA = /^[-+]?\d*,\d+(e[-+]?\d+)?$/i;
const GROUPED = /^([-+]?[1-9]\d{0,2}([,.'’\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;
/** `1,234` and `1.234` are a thousand apart. */
export const TWO_READINGS = /^[-+]?[1-9]\d{0,2}([.,])\d{3}$/;

/** Reads a number with either decimal mark and any grouping. `mark` settles the ones with two readings. */
export function parseNumber(text: string, mark: DecimalMark | undefined): number | undefined {
  const doubtful = TWO_READINGS.exec(text)?.[1];
  if (doubtful) {
    if (!mark || (mark === "assumed-point" && doubtful === ",")) {
      throw new AmbiguityError(`"${text}" has two readings; pass --decimal point or --decimal comma`);
    }
    return Number(text.replace(doubtful, (doubtful === ",") === (mark === "comma") ? "." : ""));
  }
  if (PLAIN.test(text)) return Number(text);
  if (WITH_COMMA.test(text)) return Number(text.replace(",", "."));
  const [, whole, separator = "", fraction = "0"] = GROUPED.exec(text) ?? [];
  return whole === undefined ? undefined : Number(`${whole.replaceAll(separator, "")}.${fraction}`);
}

/** The decimal mark of a file, as far as its cells prove it. */
export function decimalMarkIn(cells: string[], delimiter: string): DecimalMark | undefined {
  // Spreadsheets write semicolons where the comma is the decimal mark.
  const usual = delimiter === ";" ? "comma" : "point";
  const [mark, otherMark] = new Set(cells.flatMap((cell) => decimalMarkOf(cell) ?? []));
  if (!mark || otherMark) return usual === "point" ? "assumed-point" : undefined;
  if (mark === usual) return mark;
  // A list such as 0,1 or a version such as 2.7 is too little to multiply other cells by a thousand.
  const grouping = mark === "comma" ? "." : ",";
  const needsGrouping = cells.some((cell) => TWO_READINGS.exec(cell)?.[1] === grouping);
  return !needsGrouping || cells.some((cell) => cell.includes(grouping) && decimalMarkOf(cell)) ? mark : undefined;
}

function decimalMarkOf(text: string): DecimalMark | undefined {
  if (TWO_READINGS.test(text)) return undefined;
  if (/^[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+$|^\d{1,3}(\.\d{3}){2,}$/.test(text)) return "comma";
  if (/^[-+]?(\d+|\d{1,3}(,\d{3})+)\.\d+$|^\d{1,3}(,\d{3}){2,}$/.test(text)) return "point";
  return undefined;
}
