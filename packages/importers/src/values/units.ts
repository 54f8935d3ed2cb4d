import { AmbiguityError } from "./errors.ts";
import { type DecimalMark, parseNumber } from "./numbers.ts";

export const MEBIBYTE = 2 ** 20;

const SECONDS_BY_UNIT = new Map(
  (
    [
      [1e-9, "ns nanosecond nanoseconds"],
      [1e-6, "us µs microsecond microseconds"],
      [1e-3, "ms millisecond milliseconds"],
      [1, "s sec secs second seconds"],
      [60, "m min mins minute minutes"],
      [3600, "h hr hrs hour hours"],
      [86_400, "d day days"],
    ] as const
  ).flatMap(([seconds, units]) => units.split(" ").map((unit) => [unit, seconds])),
);

export function secondsPer(unit: string): number | undefined {
  return SECONDS_BY_UNIT.get(unit.toLowerCase());
}

/** `K` and `KiB` are 1,024 bytes. `KB` is `kilobyte`, since engines disagree. */
export function bytesPer(unit: string, kilobyte: 1000 | 1024 = 1000): number | undefined {
  if (/^(b|bytes?)$/i.test(unit)) return 1;
  const [, prefix, suffix] = /^([kmgtp])(i?b|i)?$/.exec(unit.toLowerCase()) ?? [];
  return prefix ? (suffix === "b" ? kilobyte : 1024) ** ("kmgtp".indexOf(prefix) + 1) : undefined;
}

/** Removes the noise that scaling leaves, as in 0.06900000000000001. */
export function tidy(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(15));
}

/** A size with its unit: `2.5 GB`, `10000M`. */
export function parseSize(text: string, mark: DecimalMark | undefined, kilobyte: 1000 | 1024): number | undefined {
  const [, amount, unit] = /^([\d.,]+)\s?([a-z]+)$/i.exec(text) ?? [];
  const factor = unit && bytesPer(unit, kilobyte);
  const count = amount && factor ? parseNumber(amount, mark) : undefined;
  return count === undefined || !factor ? undefined : Math.round(count * factor);
}

const CLOCK = /^(?:(\d+)(?:-| days?,? ))?(?:(\d+):)?(\d+):(\d\d)([.,]\d+)?$/;
const WITH_UNITS = /(\d[\d.,]*)\s?([a-zµ]+)[\s,]*/giy;

/**
 * A duration in words or on a clock: `1h 3s`, `PT5M`, `2-03:04:05`, `04:05.5`.
 * `twoPartSeconds` is the unit of the first part of a bare `04:05`, where it is known.
 */
export function parseDuration(
  text: string,
  mark: DecimalMark | undefined,
  twoPartSeconds?: number,
): number | undefined {
  const [isClock, days, hours, minutes, seconds, fraction = ""] = CLOCK.exec(text) ?? [];
  if (isClock) {
    const lastParts = Number(minutes) * 60 + Number(seconds + fraction.replace(",", "."));
    const daySeconds = Number(days ?? 0) * 86_400;
    if (hours || fraction) return tidy(daySeconds + Number(hours ?? 0) * 3600 + lastParts);
    if (days) return daySeconds + lastParts * 60;
    if (twoPartSeconds) return (lastParts * twoPartSeconds) / 60;
    throw new AmbiguityError(`"${text}" may be hours or minutes; add the unit to its --column, as :h or :min`);
  }
  // An ISO 8601 duration with months or years has no fixed length, and does not lose its P here.
  const words = text.replace(/^P(\d+D)?(?:T|$)/, "$1").replaceAll("(s)", "");
  let [total, characters] = [0, 0];
  for (const [part, amount = "", unit = ""] of words.matchAll(WITH_UNITS)) {
    total += (parseNumber(amount, mark) ?? Number.NaN) * (secondsPer(unit) ?? Number.NaN);
    characters += part.length;
  }
  return characters > 0 && characters === words.length && !Number.isNaN(total) ? tidy(total) : undefined;
}
