import { AmbiguityError } from "./errors.ts";

export type DecimalMark = "point" | "comma";

const PLAIN = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const WITH_COMMA = /^[-+]?\d*,\d+(e[-+]?\d+)?$/i;
const GROUPED = /^([-+]?[1-9]\d{0,2}([,.'’\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;
/** `1,234` and `1.234` are a thousand apart. */
const TWO_READINGS = /^[-+]?[1-9]\d{0,2}([.,])\d{3}$/;

/** Reads a number with either decimal mark and any grouping. `mark` settles the ones with two readings. */
export function parseNumber(text: string, mark: DecimalMark | undefined): number | undefined {
  const doubtful = TWO_READINGS.exec(text)?.[1];
  if (doubtful) {
    if (!mark) throw new AmbiguityError(`"${text}" has two readings; pass --decimal point or --decimal comma`);
    return Number(text.replace(doubtful, (doubtful === ",") === (mark === "comma") ? "." : ""));
  }
  if (PLAIN.test(text)) return Number(text);
  if (WITH_COMMA.test(text)) return Number(text.replace(",", "."));
  const [, whole, separator = "", fraction = "0"] = GROUPED.exec(text) ?? [];
  return whole === undefined ? undefined : Number(`${whole.replaceAll(separator, "")}.${fraction}`);
}

/** The decimal mark that a cell proves, if it has only one reading. */
export function decimalMarkOf(text: string): DecimalMark | undefined {
  if (TWO_READINGS.test(text)) return undefined;
  if (/^[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+$|^\d{1,3}(\.\d{3}){2,}$/.test(text)) return "comma";
  if (/^[-+]?(\d+|\d{1,3}(,\d{3})+)\.\d+$|^\d{1,3}(,\d{3}){2,}$/.test(text)) return "point";
  return undefined;
}
