import type { Table } from "@runcast/learners";
import { ascending, clamp, mean, sortedQuantile } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { type Column, FeatureEncoder } from "./encoder.ts";
import { type Context, comesLate, type Features, followsDrift, PREFIX } from "./features.ts";

const { maxLabelTerms, rowsPerKnot, maxKnots, catalogueTypes, inputReach, upstreamReach } = PARAMETERS.features;

/** How a numeric column is put on a log-like scale, asinh(value / unit), and the range seen there. */
interface Axis {
  unit: number;
  low: number;
  high: number;
}

/** One input of a linear trend. */
export type Term =
  | { shape: "slope"; column: number; centre: number; spread: number }
  | { shape: "bend"; column: number; knot: number; spread: number }
  | { shape: "label"; column: number; code: number }
  | { shape: "missing"; column: number };

export interface SavedDesign {
  columns: readonly Column[];
  axes: (Axis | null)[];
}

/** A request as the candidates see it. */
export interface Point {
  /** Held within the range seen in training. */
  row: Float64Array;
  /** Not held, where that differs: only the trend can say what lies beyond the range. */
  beyond?: Float64Array;
}

/** One feature over all the training rows. It is worked out once, and shared by every fit that uses it. */
export interface TrainingColumn {
  column: Column;
  raw: Float64Array;
  axis: Axis | null;
  /** On the axis, where there is one. */
  values: Float64Array;
  /** Their `column` is set once the column has a place in a design. */
  terms: Term[];
}

/** Training rows as the candidates see them. */
export interface DesignedRows {
  design: Design;
  table: Table;
  /** Every term that a trend on this table could use. */
  terms: Term[];
}

/** Encodes features, and puts the numeric ones on a log scale, where running times are nearly linear. */
export class Design {
  readonly #encoder: FeatureEncoder;
  readonly #axes: (Axis | null)[];

  constructor({ columns, axes }: SavedDesign) {
    this.#encoder = new FeatureEncoder(columns);
    this.#axes = axes;
  }

  get columns(): readonly Column[] {
    return this.#encoder.columns;
  }

  toJSON(): SavedDesign {
    return { columns: this.columns, axes: this.#axes };
  }

  point(features: Features, context: Context): Point {
    const row = this.#encoder.row(features, context);
    const outside: [column: number, value: number][] = [];
    for (let column = 0; column < row.length; column++) {
      const axis = this.#axes[column];
      if (!axis) continue;
      const value = onAxis(row[column]!, axis.unit);
      row[column] = clamp(value, axis.low, axis.high);
      if (value < axis.low || value > axis.high) {
        // A slope learned over a narrow range, such as a counter's, says little about what lies far from it.
        const range = axis.high - axis.low;
        const reach = reachOf(this.columns[column]!.name) * range * Math.min(1, range);
        if (reach > 0) outside.push([column, clamp(value, axis.low - reach, axis.high + reach)]);
      }
    }
    if (outside.length === 0) return { row };
    const beyond = row.slice();
    for (const [column, value] of outside) beyond[column] = value;
    return { row, beyond };
  }
}

/** One wild earlier run is nothing to extrapolate from, and nor is a limit: it says what a person allowed. */
function reachOf(name: string): number {
  if (followsDrift(name) || name.startsWith(PREFIX.limit)) return 0;
  return name.startsWith(PREFIX.upstream) ? upstreamReach : inputReach;
}

export function trainingColumnsOf(rows: readonly Features[]): TrainingColumn[] {
  const encoder = FeatureEncoder.fit(rows);
  const { columns } = encoder.table(rows);
  return encoder.columns.flatMap((column, index) =>
    column.name === "machine.type" && typeFollowsFromSize(rows) ? [] : trainingColumn(column, columns[index]!),
  );
}

export function trainingColumn(column: Column, raw: Float64Array): TrainingColumn {
  const missing: Term[] = column.presence < 1 ? [{ shape: "missing", column: 0 }] : [];
  if (column.kind === "label") {
    const labels = column.labels.slice(0, maxLabelTerms).map((_, code): Term => ({ shape: "label", column: 0, code }));
    return { column, raw, axis: null, values: raw, terms: [...labels, ...missing] };
  }
  const axis = fitAxis(raw);
  const values = raw.map((value) => onAxis(value, axis.unit));
  const known = column.presence < 1 ? values.filter((value) => !Number.isNaN(value)) : values;
  const centre = mean(known);
  const spread = Math.sqrt(mean(known.map((value) => (value - centre) ** 2)));
  if (!(spread > 1e-9)) return { column, raw, axis, values, terms: missing };
  const knots = comesLate(column.name) || followsDrift(column.name) ? [] : knotsOf(known);
  const bends = knots.map((knot): Term => ({ shape: "bend", column: 0, knot, spread }));
  return { column, raw, axis, values, terms: [{ shape: "slope", column: 0, centre, spread }, ...bends, ...missing] };
}

export function designRows(columns: readonly TrainingColumn[], rowCount: number): DesignedRows {
  return {
    design: new Design({ columns: columns.map(({ column }) => column), axes: columns.map(({ axis }) => axis) }),
    table: { rowCount, kinds: columns.map(({ column }) => column.kind), columns: columns.map(({ values }) => values) },
    terms: columns.flatMap(({ terms }, column) => terms.map((term) => ({ ...term, column }))),
  };
}

/**
 * In a cloud's catalogue the type's name adds little to provider, cores and memory. Those carry over to a type that
 * was never seen, and the name does not.
 */
function typeFollowsFromSize(rows: readonly Features[]): boolean {
  const countOf = (...names: string[]) => new Set(rows.map((row) => names.map((name) => row.get(name)).join())).size;
  const types = countOf("machine.type");
  return types >= catalogueTypes && countOf("machine.provider", "machine.vcpus", "machine.memoryBytes") >= types / 2;
}

export function termValue(term: Term, value: number): number {
  if (Number.isNaN(value)) return term.shape === "missing" ? 1 : 0;
  switch (term.shape) {
    case "slope":
      return (value - term.centre) / term.spread;
    case "bend":
      return Math.max(0, value - term.knot) / term.spread;
    case "label":
      return value === term.code ? 1 : 0;
    case "missing":
      return 0;
  }
}

/** A fixed start-up cost plus a cost per byte is a curve on log scales, which a line with bends can follow. */
function knotsOf(values: Float64Array): number[] {
  const distinct = ascending([...new Set(values)]);
  const count = Math.min(maxKnots, distinct.length - 2, Math.floor(values.length / rowsPerKnot));
  return Array.from({ length: Math.max(0, count) }, (_, index) => sortedQuantile(distinct, (index + 1) / (count + 1)));
}

function fitAxis(column: Float64Array): Axis {
  let [low, high] = [Infinity, -Infinity];
  for (const value of column) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const magnitudes = () => ascending(column.map(Math.abs).filter((value) => value > 0));
  const unit = (low > 0 ? low / 10 : sortedQuantile(magnitudes(), 0.1)) || 1;
  return { unit, low: onAxis(low, unit), high: onAxis(high, unit) };
}

function onAxis(value: number, unit: number): number {
  return Math.asinh(clamp(value / unit, -1e100, 1e100));
}
