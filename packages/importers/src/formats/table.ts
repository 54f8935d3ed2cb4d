import type { InputValue } from "@runcast/contract";
import { FingerprintCounts } from "../fingerprints.ts";
import { arffTable, isArff } from "../tables/arff.ts";
import { delimitedTable } from "../tables/delimited.ts";
import { likeliestHeader } from "../tables/read-table.ts";
import { recordsTable } from "../tables/records.ts";
import { type Column, columnKey, type DamagedRow, type Table, type TableRow } from "../tables/table.ts";
import type { Source } from "../text/source.ts";
import { instantMs, parseUsualTime } from "../values/dates.ts";
import { ValueError } from "../values/errors.ts";
import { Fields, MAX_VALUE_CHARACTERS, type Notation } from "../values/fields.ts";
import { parseNumber } from "../values/numbers.ts";
import { digest } from "../values/records.ts";
import { timeline } from "../values/timeline.ts";
import type { ImportContext, JsonFormat, Outcome, TextFormat } from "./format.ts";
import { attempt, findHeader, Layout, spellingOf } from "./rows.ts";
import {
  describeColumns,
  listed,
  type MappedField,
  mapColumns,
  mappedField,
  splitUnit,
  statusWords,
} from "./table-mapping.ts";

const MISSING = /^(-|NA|N\/A|#N\/A|NaN|null)$/i;

/** Any CSV, TSV or ARFF file, with its columns mapped by name or by options. */
export const table: TextFormat = {
  name: "table",
  recognises: (source, { delimiter, columns }) =>
    Boolean(columns?.length) || isArff(source) || likeliestHeader(source, delimiter).names.length > 1,
  createReader: (context) => ({
    async *read(source, path) {
      const { columns, rows, spelling } = await openTable(source, context);
      yield* readRows({ columns, rows: withoutTotal(rows) }, spelling, path, context);
    },
  }),
};

/** A table saved as JSON, with an object for each row. */
export const jsonTable: JsonFormat = {
  name: "table",
  recognises: () => true,
  createReader: (context) => ({
    async *read(records, path) {
      yield* readRows(await recordsTable(records), { decimal: "point", missing: MISSING }, path, context);
    },
  }),
};

async function* readRows(
  { columns, rows }: Table<TableRow | DamagedRow>,
  spelling: Pick<Notation, "decimal" | "dateOrder" | "missing">,
  path: string,
  context: ImportContext,
): AsyncGenerator<Outcome> {
  const names = columns.map(({ name }) => name);
  const events = new TableEvents(columns, new Layout(names, { ...spelling, kilobyte: 1000 }, context), context);
  for await (const row of rows) {
    if ("problem" in row) yield { path, line: row.line, skipped: row.problem };
    else {
      const outcome = attempt(path, row.line, () => events.of(row));
      yield outcome.event ? { ...outcome, identity: events.identityOf(row) } : outcome;
    }
  }
}

async function openTable(source: Source, { options }: ImportContext) {
  if (isArff(source)) return { ...(await arffTable(source)), spelling: { decimal: "point" } as const };
  const wanted = options.columns?.map(([, column]) => column) ?? [];
  const header =
    findHeader(source, options.delimiter, (has) => {
      if (wanted.length > 0) return wanted.every((text) => has(splitUnit(text, has)[0]));
      return has("durationSeconds") || has("finishedAt");
    }) ?? likeliestHeader(source, options.delimiter);
  return { ...delimitedTable(source, header), spelling: { ...spellingOf(source, header), missing: MISSING } };
}

/** A spreadsheet's closing sum would pass for one very long run. */
async function* withoutTotal(rows: AsyncIterable<TableRow | DamagedRow>): AsyncGenerator<TableRow | DamagedRow> {
  let held: TableRow | undefined;
  for await (const row of rows) {
    if (held) yield held;
    held = "cells" in row && /^(grand )?total:?$/i.test(row.cells.find(Boolean) ?? "") ? row : undefined;
    if (!held) yield row;
  }
  if (held) yield { line: held.line, problem: "a total, not a run" };
}

type Draft = Record<string, unknown> & { limits?: { seconds?: number } };

class TableEvents {
  readonly #layout: Layout;
  readonly #mapped: MappedField[];
  readonly #constants: [field: string, value: unknown][];
  readonly #statusWords: ReturnType<typeof statusWords>;
  /** Sorted by name, so that moving a column changes no id. */
  readonly #idColumns: number[];
  readonly #mappedColumns: number[];
  readonly #hasIds: boolean;
  readonly #rowCounts = new FingerprintCounts();

  constructor(columns: Column[], layout: Layout, { options, note }: ImportContext) {
    const names = columns.map(({ name }) => name);
    this.#layout = layout;
    this.#statusWords = statusWords(options);
    this.#mapped = mapColumns(names, options).map((mapped) => {
      const declared = columns[layout.position(mapped.column)]?.kind;
      return mapped.kind === "input" && declared && declared !== "numeric" ? { ...mapped, kind: "text" } : mapped;
    });
    const constants = [...(options.task ? [["task", options.task]] : []), ...(options.constants ?? [])];
    this.#constants = constants.map(([name = "", text]) => {
      const mapped = mappedField(name, name);
      return [mapped.field, this.#value(new Fields(() => text, layout.notation), mapped)];
    });
    const keys = names.map(columnKey);
    this.#idColumns = [...keys.keys()]
      .filter((at) => keys[at])
      .sort((a, b) => (String(keys[a]) < String(keys[b]) ? -1 : 1));
    this.#checkMapping(names);
    const used = new Set(this.#mapped.map(({ column }) => layout.position(column)));
    this.#mappedColumns = this.#idColumns.filter((at) => used.has(at));
    this.#hasIds = this.#mapped.some(({ field }) => field === "id") || constants.some(([field]) => field === "id");
    const unused = names.filter((name, at) => name && !used.has(at));
    if (unused.length > 0) note(`columns not used, unless --input or --column names them: ${listed(unused)}`);
  }

  #checkMapping(names: string[]): void {
    const fields = new Set([...this.#mapped.map(({ field }) => field), ...this.#constants.map(([field]) => field)]);
    const hasTime = fields.has("durationSeconds") || (fields.has("startedAt") && fields.has("finishedAt"));
    const advice = [
      ...(hasTime ? [] : ["the duration with --column durationSeconds=COLUMN[:UNIT]"]),
      ...(fields.has("task") ? [] : ["the task with --column task=COLUMN or --task NAME"]),
    ];
    if (advice.length > 0)
      throw new Error(`a table of no known format: name ${advice.join(", and ")}; ${describeColumns(names)}`);
  }

  of(row: TableRow): Draft {
    const fields = this.#layout.fields(row);
    const draft: Draft = {};
    for (const [field, value] of this.#constants) assign(draft, field, value);
    for (const mapped of this.#mapped) assign(draft, mapped.field, this.#value(fields, mapped));
    draft.id ??= this.#idOf(row, draft.task);
    if (typeof draft.status === "string") {
      const ending = this.#statusWords.get(columnKey(draft.status));
      if (!ending) throw new ValueError("an unknown status; say what it means with --status-value", draft.status);
      Object.assign(draft, { ...ending, endReason: draft.endReason ?? ending.endReason });
    } else if (this.#mapped.some(({ field }) => field === "status")) throw new ValueError("the status is missing");

    const [submittedMs, startedMs, finishedMs] = [draft.submittedAt, draft.startedAt, draft.finishedAt] as (
      | number
      | undefined
    )[];
    return Object.assign(
      draft,
      timeline({ submittedMs, startedMs, finishedMs, durationSeconds: measuredSeconds(draft) }),
    );
  }

  #value(fields: Fields, { kind, column, unit }: MappedField): unknown {
    switch (kind) {
      case "text":
        return fields.text(column);
      case "list":
        return fields
          .text(column)
          ?.split(/[\s,;|]+/)
          .filter(Boolean);
      case "number":
        return fields.number(column);
      case "seconds":
        return fields.seconds(column, unit);
      case "bytes":
        return fields.bytes(column, unit);
      case "time":
        return fields.time(column, unit)?.epochMs;
      case "input":
        return this.#input(fields.text(column));
    }
  }

  #input(text?: string): InputValue | undefined {
    // A leading zero marks a code, not a quantity.
    if (text === undefined || text.length > MAX_VALUE_CHARACTERS || /^0\d/.test(text)) return text;
    if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
    return parseNumber(text, this.#layout.notation.decimal) ?? text;
  }

  /**
   * An id column need not be unique: the tasks of an array job share their job's. Across files, the columns in use
   * tell runs apart, so that a later export may add others. Within a file, any column does.
   */
  identityOf(row: TableRow): string | undefined {
    if (!this.#hasIds) return undefined;
    const used = JSON.stringify(this.#contentOf(row, this.#mappedColumns));
    const isNewRow = this.#rowCounts.add(`row ${JSON.stringify(this.#contentOf(row, this.#idColumns))}`) === 1;
    return `${isNewRow ? this.#rowCounts.add(used) : 1} ${used}`;
  }

  /** The row's content, and how often the file has had it. */
  #idOf(row: TableRow, task: unknown): string {
    const id = digest([task, this.#contentOf(row, this.#idColumns)]);
    const count = this.#rowCounts.add(id);
    return count === 1 ? id : `${id}-${count}`;
  }

  /** The cells' values, however they are spelled. */
  #contentOf({ cells }: TableRow, columns: number[]): unknown[] {
    const { decimal = "point", dateOrder = "dmy", missing } = this.#layout.notation;
    return columns.map((at) => {
      const text = cells[at];
      if (text === undefined || missing?.test(text)) return undefined;
      if (text.length > MAX_VALUE_CHARACTERS) return text;
      return parseNumber(text, decimal) ?? instantMs(parseUsualTime(text, dateOrder)) ?? text.toLowerCase();
    });
  }
}

function assign(draft: Draft, field: string, value: unknown): void {
  if (value === undefined) return;
  const dot = field.indexOf(".");
  if (dot < 0) draft[field] = value;
  else ((draft[field.slice(0, dot)] ??= Object.create(null)) as Record<string, unknown>)[field.slice(dot + 1)] = value;
}

/** Benchmark tables hold a penalty for a run that timed out, so its duration is trusted only up to a known limit. */
function measuredSeconds({ durationSeconds, endReason, status, limits }: Draft): number | undefined {
  if (typeof durationSeconds !== "number" || status === "running" || status === "queued") return undefined;
  if (endReason !== "timeout") return durationSeconds;
  return limits?.seconds === undefined ? undefined : Math.min(durationSeconds, limits.seconds);
}
