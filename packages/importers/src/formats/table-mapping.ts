import { USAGE_FIELDS } from "@runcast/contract";
import type { ImportOptions } from "../options.ts";
import { columnKey } from "../tables/table.ts";
import { bytesPer, secondsPer } from "../values/units.ts";
import type { Ending } from "./format.ts";

export type ValueKind = "text" | "list" | "number" | "seconds" | "bytes" | "time" | "input";

/** One field of the event, and where a table has it. */
export interface MappedField {
  /** As in `machine.host`. Only the first dot separates, since an input's name may hold more. */
  field: string;
  kind: ValueKind;
  column: string;
  /** Seconds or bytes per unit of a bare number. */
  unit?: number;
}

const TEXT_FIELDS =
  "id workflow task run subject version status endReason machine.provider machine.type machine.host queue.cluster queue.partition";

const KINDS = new Map<string, ValueKind>([
  ...TEXT_FIELDS.split(" ").map((field) => [field, "text"] as const),
  ...USAGE_FIELDS.map((field) => [`usage.${field}`, field.endsWith("Seconds") ? "seconds" : "bytes"] as const),
  ["parents", "list"],
  ["submittedAt", "time"],
  ["startedAt", "time"],
  ["finishedAt", "time"],
  ["durationSeconds", "seconds"],
  ["limits.seconds", "seconds"],
  ["limits.memoryBytes", "bytes"],
  ["ownLimits.seconds", "seconds"],
  ["ownLimits.memoryBytes", "bytes"],
  ["machine.vcpus", "number"],
  ["machine.memoryBytes", "bytes"],
]);

const FIELDS_BY_KEY = new Map([...KINDS.keys()].map((field) => [columnKey(field), field]));

function fieldNamed(name: string): string | undefined {
  return /^inputs\../i.test(name) ? `inputs.${name.slice("inputs.".length)}` : FIELDS_BY_KEY.get(columnKey(name));
}

/** A field as an option names it. */
export function mappedField(name: string, column: string, unit?: string): MappedField {
  const field = name === "duration" ? "durationSeconds" : fieldNamed(name);
  if (!field) throw new Error(`an event has no field ${name}; expected inputs.NAME or ${[...KINDS.keys()].join(", ")}`);
  const kind = KINDS.get(field) ?? "input";
  if (unit === undefined) return { field, kind, column };
  if (kind === "input" && unit === "label") return { field, kind: "text", column };
  const bytes = kind === "bytes" || kind === "input" ? bytesPer(unit) : undefined;
  const seconds = kind === "seconds" || kind === "time" || kind === "input" ? secondsPer(unit) : undefined;
  if (!bytes && !seconds) throw new Error(`${unit} is not a unit of ${field}`);
  return { field, column, unit: bytes ?? seconds, kind: kind !== "input" ? kind : bytes ? "bytes" : "seconds" };
}

/** Splits `COLUMN:UNIT`, unless the whole is a column's name. */
export function splitUnit(text: string, hasColumn: (name: string) => boolean): [column: string, unit?: string] {
  const at = text.lastIndexOf(":");
  return at < 0 || hasColumn(text) ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

/**
 * The options' mapping, on top of the columns that are named after an event's field.
 * No other column becomes an input by itself: only the user knows whether it was known before the run.
 */
export function mapColumns(names: string[], options: ImportOptions): MappedField[] {
  const keys = new Set(names.map(columnKey));
  const hasColumn = (name: string) => keys.has(columnKey(name));
  const given = (options.columns ?? []).map(([field, text]) => mappedField(field, ...splitUnit(text, hasColumn)));
  const absent = given.find(({ column }) => !hasColumn(column));
  if (absent) throw new Error(`no column ${absent.column}; ${describeColumns(names)}`);

  const taken = new Set(given.map(({ column }) => columnKey(column)));
  const byName = names.flatMap((name) => {
    // Left unmapped, a status column would turn every failure into a sample.
    const field = fieldNamed(name) ?? (/^(run|job|task)?(status|state)$/.test(columnKey(name)) ? "status" : undefined);
    return field && !taken.has(columnKey(name)) ? [mappedField(field, name)] : [];
  });
  return [...new Map([...byName, ...given].map((mapped) => [mapped.field, mapped])).values()];
}

/** The first line of a file without a header is data, which may be private, and is never shown. */
export function describeColumns(names: string[]): string {
  const isData = names.some((name) => /^[-+.]?\d|[=\\{<]|^\/|:\/|\d:\d|.{100}/.test(name.slice(0, 200)));
  return isData ? "the file seems to have no header line that names its columns" : `the columns are ${listed(names)}`;
}

export function listed(names: string[]): string {
  const shown = names.slice(0, 30).map((name) => name.slice(0, 40).replace(/\p{Cc}/gu, "?"));
  return `${shown.join(", ")}${names.length > shown.length ? ", ..." : ""}`;
}

const ENDINGS: [words: string, Ending][] = [
  ["succeeded success successful ok completed complete done finished passed", { status: "succeeded" }],
  ["failed failure fail", { status: "failed" }],
  ["error errored crash crashed", { status: "failed", endReason: "error" }],
  ["timeout timedout", { status: "failed", endReason: "timeout" }],
  ["memory memout oom outofmemory", { status: "failed", endReason: "memory" }],
  ["preempted", { status: "failed", endReason: "preempted" }],
  ["cancelled canceled aborted killed", { status: "cancelled" }],
  ["running started", { status: "running" }],
  ["queued pending waiting submitted", { status: "queued" }],
];

/** What the words of a status column mean, by their `columnKey`. */
export function statusWords({ statusValues = [] }: ImportOptions): Map<string, Ending> {
  const usual = new Map(ENDINGS.flatMap(([words, ending]) => words.split(" ").map((word) => [word, ending])));
  const given = statusValues.map(([word, meaning]) => {
    const ending = usual.get(columnKey(meaning));
    if (ending) return [columnKey(word), ending] as const;
    throw new Error(
      `--status-value: ${meaning} is none of ${ENDINGS.map(([words]) => words.split(" ")[0]).join(", ")}`,
    );
  });
  return new Map([...usual, ...given]);
}
