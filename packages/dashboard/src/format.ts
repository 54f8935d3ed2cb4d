export const ABSENT = "–";
export const DAY_MS = 86_400_000;

const LOCALE = "en";
const threeDigits = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 15 });
const relative = new Intl.RelativeTimeFormat(LOCALE);

type Unit<Name> = [size: number, name: Name];

/** The largest unit that the amount fills, or else the last. */
function unitFor<Name>(amount: number, units: Unit<Name>[]): Unit<Name> {
  return units.find(([size]) => amount >= size) ?? units.at(-1)!;
}

function scaled(amount: number, units: Unit<string>[]): string {
  const [size, name] = unitFor(amount, units);
  return `${threeDigits.format(amount / size)}\u00a0${name}`;
}

const DURATION_UNITS: Unit<string>[] = [
  [86_400, "d"],
  [3_600, "h"],
  [60, "min"],
  [1, "s"],
  [0.001, "ms"],
];
const BYTE_UNITS: Unit<string>[] = [
  [1e12, "TB"],
  [1e9, "GB"],
  [1e6, "MB"],
  [1e3, "kB"],
  [1, "B"],
];
const AGE_UNITS: Unit<Intl.RelativeTimeFormatUnit>[] = [
  [31_557_600, "year"],
  [86_400, "day"],
  [3_600, "hour"],
  [60, "minute"],
];

/** Steps that are round in milliseconds, seconds, minutes, hours and days. */
export const DURATION_STEPS = [
  ...[1e-6, 1e-3].flatMap((unit) => [1, 2, 5, 10, 20, 50, 100, 200, 500].map((step) => step * unit)),
  ...[1, 60].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((step) => step * unit)),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3_600),
  ...[1, 2, 5, 10, 20, 50, 100, 1_000, 10_000].map((days) => days * 86_400),
];

export const count = (amount: number) => whole.format(amount);
export const counted = (amount: number, noun: string) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const bytes = (amount: number) => scaled(amount, BYTE_UNITS);

export function duration(seconds: number | null | undefined): string {
  if (typeof seconds !== "number") return ABSENT;
  if (seconds === 0) return "0\u00a0s";
  if (seconds < 60) return scaled(seconds, DURATION_UNITS);
  // In two units, such as 2 min 53 s.
  const major = DURATION_UNITS.findIndex(([size]) => seconds >= size);
  const [[majorSize], [minorSize]] = [DURATION_UNITS[major]!, DURATION_UNITS[major + 1]!];
  const rounded = Math.round(seconds / minorSize) * minorSize;
  const parts = [rounded - (rounded % majorSize), rounded % majorSize].filter((part) => part > 0);
  return parts.map((part) => scaled(part, DURATION_UNITS)).join("\u00a0");
}

export function interval(quantiles: { p05: number; p95: number } | undefined): string {
  return quantiles ? `${duration(quantiles.p05)} to ${duration(quantiles.p95)}` : ABSENT;
}

export function percent(ratio: number | null | undefined): string {
  return typeof ratio === "number" ? `${threeDigits.format(Math.round(1000 * ratio) / 10)}%` : ABSENT;
}

export function age(atMs: number | undefined, nowMs: number): string {
  if (atMs === undefined) return ABSENT;
  const seconds = (nowMs - atMs) / 1000;
  const [size, unit] = unitFor(seconds, AGE_UNITS);
  return seconds < size ? "just now" : relative.format(-Math.floor(seconds / size), unit);
}

export function moment(at: number | string): string {
  return new Date(at).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
}

/** The time of day, with the date unless it is that of `today`, and the year likewise. */
export function clockTime(at: string, today: string): string {
  const isToday = new Date(at).toDateString() === new Date(today).toDateString();
  const date = isToday ? {} : ({ month: "short", day: "numeric" } as const);
  const year = new Date(at).getFullYear() === new Date(today).getFullYear() ? undefined : "numeric";
  return new Date(at).toLocaleString(LOCALE, { ...date, year, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}
