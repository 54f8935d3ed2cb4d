// Parsers for the values of options that several commands have.
import type { Pair } from "@runcast/importers";
import { InvalidArgumentError } from "commander";

export function texts(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Splits at the last `=`, since a pattern can hold one. */
export function pairs(value: string, earlier: Pair[] = []): Pair[] {
  const at = value.lastIndexOf("=");
  if (at < 1 || at === value.length - 1) throw new InvalidArgumentError("Expected two parts joined by =.");
  return [...earlier, [value.slice(0, at), value.slice(at + 1)]];
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

export function commaList(text: string): string[] {
  const items = text.split(",").map((item) => item.trim());
  if (items.includes("")) throw new InvalidArgumentError("Expected names separated by commas.");
  return items;
}

/** The ending is also what keeps a slip of the hand from overwriting a history. */
export function htmlFile(path: string): string {
  if (/\.html?$/i.test(path)) return path;
  throw new InvalidArgumentError("Expected a name that ends in .html.");
}
