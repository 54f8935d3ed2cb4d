import { type DateOrder, parseTime, type WrittenTime } from "./dates.ts";
import { AmbiguityError, ValueError } from "./errors.ts";
import { type DecimalMark, parseNumber, TWO_READINGS } from "./numbers.ts";
import { parseDuration, parseSize, tidy } from "./units.ts";

/** How one file writes its values. */
export interface Notation {
  decimal?: DecimalMark;
  dateOrder?: DateOrder;
  /** What stands in for a missing value. */
  missing?: RegExp;
  kilobyte: 1000 | 1024;
  /** Whether a bare `04:05` is known to be minutes and seconds. */
  clockStartsWithMinutes?: boolean;
  /** Whether a duration or size with no unit is always whole, so that `7.164` can only be grouped. */
  bareAmountsAreWhole?: boolean;
  /** For times written with no zone. */
  toEpochMs(wallClockMs: number): number;
}

export interface Time extends WrittenTime {
  epochMs: number;
}

/** A time that needs no reading, for a record that was made from another. */
export class KnownTime implements Time {
  readonly epochMs: number;
  readonly wallClockMs: number;

  constructor(epochMs: number, wallClockMs: number) {
    [this.epochMs, this.wallClockMs] = [epochMs, wallClockMs];
  }
}

/** No number, size or date is longer, and the bound keeps every pattern quick on damaged input. */
export const MAX_VALUE_CHARACTERS = 100;
/** 1973 and 5138. Counts since 1970 in seconds, milliseconds and finer do not overlap within them. */
const [MIN_EPOCH_SECONDS, MAX_EPOCH_SECONDS] = [1e8, 1e11];

/** The named values of one row or record. Each reader gives `undefined` for a missing one, and throws for a bad one. */
export class Fields {
  readonly #lookUp: (name: string) => unknown;
  readonly #notation: Notation;

  constructor(lookUp: (name: string) => unknown, notation: Notation) {
    this.#lookUp = lookUp;
    this.#notation = notation;
  }

  /** The same row, with these values in place of its own. */
  with(values: Record<string, string>): Fields {
    return new Fields((name) => values[name] ?? this.#lookUp(name), this.#notation);
  }

  /** Whether the value is written at all, if only as missing. */
  has(name: string): boolean {
    return this.#lookUp(name) !== undefined;
  }

  text(name: string): string | undefined {
    const value = this.#lookUp(name);
    if (typeof value === "number" || typeof value === "boolean") return String(value);
    return typeof value === "string" && value !== "" && !this.#notation.missing?.test(value) ? value : undefined;
  }

  number(name: string): number | undefined {
    return this.#read(name, "number", (text) => this.#scaled(text.replace(/\s?%$/, ""), 1));
  }

  /** `unitSeconds` is the unit of a bare number. */
  seconds(name: string, unitSeconds?: number): number | undefined {
    const { decimal, clockStartsWithMinutes } = this.#notation;
    const clockUnit = clockStartsWithMinutes
      ? 60
      : unitSeconds === 60 || unitSeconds === 3600
        ? unitSeconds
        : undefined;
    return this.#read(name, "duration", (text) => {
      return this.#amount(text, unitSeconds ?? 1) ?? parseDuration(text, decimal, clockUnit);
    });
  }

  /** `unitBytes` is the unit of a bare number. */
  bytes(name: string, unitBytes = 1): number | undefined {
    const { decimal, kilobyte } = this.#notation;
    const bytes = this.#read(
      name,
      "size",
      (text) => this.#amount(text, unitBytes) ?? parseSize(text, decimal, kilobyte),
    );
    return bytes === undefined ? undefined : Math.round(bytes);
  }

  /** A date, or a count since 1970. Without `unitSeconds`, the count's size tells its unit. */
  time(name: string, unitSeconds?: number): Time | undefined {
    const value = this.#lookUp(name);
    if (value instanceof KnownTime) return value;
    return this.#read(name, "date", (text) => {
      // `20250402100000` is a date: as a count since 1970 it is in no unit's range.
      const isCount = /^\d{9,}([.,]\d+)?$/.test(text) && (unitSeconds !== undefined || !/^20\d{10}(\d\d)?$/.test(text));
      const written = isCount ? undefined : parseTime(text, this.#notation.dateOrder);
      if (!written) return this.#countedTime(text, unitSeconds);
      const { wallClockMs, offsetMs } = written;
      const epochMs = offsetMs === undefined ? this.#notation.toEpochMs(wallClockMs) : wallClockMs - offsetMs;
      return { wallClockMs, epochMs };
    });
  }

  #countedTime(text: string, unitSeconds?: number): Time | undefined {
    // A spreadsheet shows a long number as 1.75985E+12 and saves it so, with its last digits lost.
    const count = /^\d[.,]\d{0,8}e/i.test(text) ? undefined : this.#scaled(text, 1);
    if (count === undefined) return undefined;
    const unit = unitSeconds ?? [1, 1e-3, 1e-6, 1e-9].find((candidate) => count * candidate < MAX_EPOCH_SECONDS);
    const seconds = count * (unit ?? Number.NaN);
    if (!(seconds >= (unitSeconds ? 0 : MIN_EPOCH_SECONDS) && seconds < MAX_EPOCH_SECONDS)) return undefined;
    const epochMs = Math.round(seconds * 1000);
    return { wallClockMs: epochMs, epochMs };
  }

  #amount(text: string, factor: number): number | undefined {
    const isGrouped = this.#notation.bareAmountsAreWhole && TWO_READINGS.test(text);
    return this.#scaled(isGrouped ? text.replace(/[.,]/, "") : text, factor);
  }

  #scaled(text: string, factor: number): number | undefined {
    const number = parseNumber(text, this.#notation.decimal);
    return number === undefined || factor === 1 ? number : tidy(number * factor);
  }

  #read<T>(name: string, kind: string, parse: (text: string) => T | undefined): T | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    try {
      const value = text.length > MAX_VALUE_CHARACTERS ? undefined : parse(text);
      if (value !== undefined) return value;
    } catch (error) {
      throw error instanceof AmbiguityError ? new AmbiguityError(`${name}: ${error.message}`) : error;
    }
    throw new ValueError(`${name}: not a ${kind}`, text);
  }
}

/** The fields of a JSON object, in which numbers have a point and times count from 1970. */
export function jsonFields(record: Record<string, unknown>, missing: RegExp): Fields {
  return new Fields((name) => record[name], { decimal: "point", kilobyte: 1024, missing, toEpochMs: (ms) => ms });
}
