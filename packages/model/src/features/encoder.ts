import type { ColumnKind, Table } from "@runcast/learners";
import { byFrequency } from "../numbers/collections.ts";
import { newRow } from "../numbers/rows.ts";
import { type Context, type Features, INDICATOR_PREFIX, PREFIX } from "./features.ts";

/** Bounds on a model's size, well above what engines send. */
const MAX_COLUMNS = 160;
const MAX_LABELS = 250;
const INDICATOR = PREFIX.input + INDICATOR_PREFIX;

export interface Column {
  name: string;
  kind: ColumnKind;
  /** The share of training rows that had a value. */
  presence: number;
  /** For a label column, the values with a code of their own, commonest first. */
  labels: string[];
}

/** Turns named features into the numeric rows that learners take. */
export class FeatureEncoder {
  readonly columns: readonly Column[];
  readonly #codes: Map<string, number>[];

  constructor(columns: readonly Column[]) {
    this.columns = columns;
    this.#codes = columns.map(({ labels }) => new Map(labels.map((label, code) => [label, code])));
  }

  /** Constant features get no column, and a label seen only once no code: that is how ids are ignored. */
  static fit(rows: readonly Features[]): FeatureEncoder {
    const valuesByName = new Map<string, (number | string)[]>();
    for (const row of rows) {
      for (const [name, value] of row) {
        const values = valuesByName.get(name);
        if (values) values.push(value);
        else valuesByName.set(name, [value]);
      }
    }
    const columns = [...valuesByName]
      .filter(([, values]) => values.length < rows.length || values.some((value) => value !== values[0]))
      .map(([name, values]) => describe(name, values, rows.length))
      .filter(({ kind, labels }) => kind === "number" || labels.length > 0)
      .sort((a, b) => b.presence - a.presence || (a.name < b.name ? -1 : 1));
    return new FeatureEncoder(columns.slice(0, MAX_COLUMNS));
  }

  /** `context` holds further features, which spares copying them. */
  row(features: Features, context?: Context): Float64Array {
    const row = newRow(this.columns.length);
    for (let index = 0; index < row.length; index++) {
      const { name } = this.columns[index]!;
      row[index] = context?.[name] ?? this.#encode(features, index);
    }
    return row;
  }

  table(rows: readonly Features[]): Table {
    return {
      rowCount: rows.length,
      kinds: this.columns.map(({ kind }) => kind),
      columns: this.columns.map((_, index) => {
        const values = new Float64Array(rows.length);
        for (let row = 0; row < values.length; row++) values[row] = this.#encode(rows[row]!, index);
        return values;
      }),
    };
  }

  #encode(features: Features, index: number): number {
    const { name, kind } = this.columns[index]!;
    const value = features.get(name);
    if (value === undefined)
      return kind === "number" && name.startsWith(INDICATOR) ? absentIndicator(features) : Number.NaN;
    if (kind === "label") return this.#codes[index]!.get(String(value)) ?? Number.NaN;
    return typeof value === "number" ? value : Number.NaN;
  }
}

function absentIndicator(features: Features): number {
  for (const name of features.keys()) if (name.startsWith(INDICATOR)) return 0;
  return Number.NaN;
}

function describe(name: string, values: (number | string)[], rowCount: number): Column {
  const presence = values.length / rowCount;
  const numbers = values.filter((value) => typeof value === "number").length;
  if (2 * numbers >= values.length) return { name, kind: "number", presence, labels: [] };
  const repeated = byFrequency(values.map(String)).filter(([, count]) => count > 1);
  return { name, kind: "label", presence, labels: repeated.slice(0, MAX_LABELS).map(([label]) => label) };
}

export function tableRow({ columns }: Table, index: number): Float64Array {
  const row = new Float64Array(columns.length);
  for (let column = 0; column < row.length; column++) row[column] = columns[column]![index]!;
  return row;
}

export function withNumberColumns(table: Table, extra: readonly Float64Array[]): Table {
  const kinds = [...table.kinds, ...extra.map(() => "number" as const)];
  return { rowCount: table.rowCount, kinds, columns: [...table.columns, ...extra] };
}

export function extendRow(row: Float64Array, extra: readonly number[]): Float64Array {
  const extended = newRow(row.length + extra.length);
  extended.set(row);
  extended.set(extra, row.length);
  return extended;
}
