import { AmbiguityError } from "./errors.ts";

export type DateOrder = "dmy" | "mdy";

/** A time as it is written. Ids are made of this alone, so that they do not depend on `--timezone`. */
export interface WrittenTime {
  /** The date and time of day, counted as if they were UTC. */
  wallClockMs: number;
  /** Absent if no zone is written. */
  offsetMs?: number;
}

const TIME_OF_DAY =
  /(?:T|,? +(?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?(?:([ap])\.?m\.?)? ?(z|utc|gmt)?(?:([+-]\d\d?):?(\d\d)?)?$/i;
/** A time spelled for a file name, with no colon or space: `2025-04-02_10-00-00`, `20250402T100000Z`. */
const IN_FILE_NAME =
  /^(\d{8}|\d{4}[-_./]\d\d[-_./]\d\d|\d\d?[-_./](?:\d\d?|[a-z]{3})[-_./]\d{4})[-_. T@]{0,3}(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)(?:[-_.,]?(\d{3,9}))?s?)?(z|[+-]\d\d:?\d\d)?$/i;
/** As `date` and Java print it: `Wed Apr 02 10:00:00 UTC 2025`. */
const YEAR_AFTER_TIME = /^(?:[a-z]{3} )?([a-z]{3}) +(\d\d?) (\d\d:\d\d:\d\d)( utc| gmt)? (\d{4})$/i;
/** Java adds the zone's name after the offset: `10:00+01:00[Europe/London]`. */
const ZONE_NAME = /(?<=z|[+-]\d\d:\d\d)\[[\w/+:-]+\]$/i;
const YEAR_FIRST = /^(\d{4})([-/.]?)(\d\d?)\2(\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)/;
const DAY_THEN_NAME = /^(?:[a-z]+,? )?(\d\d?)(?:st|nd|rd|th|\.)?[ -]?([a-z]{3,})\.?,?[ -]?(\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^(?:[a-z]+,? )?([a-z]{3,})\.? +(\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/i;
const MONTHS = "january february march april may june july august september october november december".split(" ");

/** Reads the usual spellings of a date, with or without a time of day. `order` settles `01/02/2024`. */
export function parseTime(text: string, order?: DateOrder): WrittenTime | undefined {
  return parseUsualTime(text, order) ?? parseUsualTime(respelled(text), order);
}

function respelled(text: string): string {
  const [, date, hours, minutes, seconds = "00", fraction = "0", zone = ""] = IN_FILE_NAME.exec(text) ?? [];
  if (!date) return text.replace(ZONE_NAME, "").replace(YEAR_AFTER_TIME, "$2 $1 $5 $3$4");
  return `${date.replaceAll("_", "-")} ${hours}:${minutes}:${seconds}.${fraction}${zone}`;
}

/** Tables' ids are made with this, so a spelling that is added here changes them. */
export function parseUsualTime(text: string, order?: DateOrder): WrittenTime | undefined {
  const time = TIME_OF_DAY.exec(text);
  const dateMs = parseDate(time ? text.slice(0, time.index) : text, order);
  if (dateMs === undefined) return undefined;
  if (!time) return { wallClockMs: dateMs };

  const [, hours, minutes, seconds = 0, fraction = "", half, utc, offsetHours, offsetMinutes = 0] = time;
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 60) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  const milliseconds = Number(fraction.padEnd(3, "0").slice(0, 3));
  const wallClockMs = dateMs + ((hour * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 + milliseconds;
  if (!offsetHours) return { wallClockMs, offsetMs: utc ? 0 : undefined };
  const sign = offsetHours.startsWith("-") ? -1 : 1;
  return { wallClockMs, offsetMs: (Number(offsetHours) * 60 + sign * Number(offsetMinutes)) * 60_000 };
}

/** Milliseconds since 1970, taking a time with no zone for UTC. */
export function instantMs(time: WrittenTime | undefined): number | undefined {
  return time && time.wallClockMs - (time.offsetMs ?? 0);
}

function parseDate(text: string, order?: DateOrder): number | undefined {
  const yearFirst = YEAR_FIRST.exec(text);
  if (yearFirst) return dateMs(yearFirst[1], Number(yearFirst[3]), yearFirst[4]);
  const dayThenName = DAY_THEN_NAME.exec(text);
  if (dayThenName) return dateMs(dayThenName[3], monthNamed(dayThenName[2]), dayThenName[1]);
  const nameThenDay = NAME_THEN_DAY.exec(text);
  if (nameThenDay) return dateMs(nameThenDay[3], monthNamed(nameThenDay[1]), nameThenDay[2]);

  const [whole, first, separator, second, year] = YEAR_LAST.exec(text) ?? [];
  if (whole !== text) return undefined;
  // Nobody writes the month first with dots.
  const isDayFirst = separator === "." || Number(first) === Number(second);
  const settled = order ?? dateOrderOf(text) ?? (isDayFirst ? "dmy" : undefined);
  if (!settled) throw new AmbiguityError(`"${text}" has two readings; pass --date-order dmy or --date-order mdy`);
  return settled === "dmy" ? dateMs(year, Number(second), first) : dateMs(year, Number(first), second);
}

/** The order that a cell proves, by a day past 12. A cell with dots proves nothing: it may be a version. */
export function dateOrderOf(text: string): DateOrder | undefined {
  const [, first, separator, second] = YEAR_LAST.exec(text) ?? [];
  if (separator === ".") return undefined;
  if (Number(second) > 12) return "mdy";
  return Number(first) > 12 ? "dmy" : undefined;
}

function monthNamed(name = ""): number {
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

function dateMs(year = "", month: number, day = ""): number | undefined {
  // As in POSIX, a year of two digits lies between 1969 and 2068.
  const century = year.length > 2 ? 0 : Number(year) < 69 ? 2000 : 1900;
  const date = new Date(Date.UTC(century + Number(year), month - 1, Number(day)));
  return date.getUTCMonth() === month - 1 ? date.getTime() : undefined;
}
