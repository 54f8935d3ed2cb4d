import type { Table } from "@runcast/learners";
import { ascending, clamp, mean, sortedQuantile } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";
import { type Column, FeatureEncoder } from "./encoder.ts";
import { type Context, comesLate, type Features, followsDrift, PIECE_FEATURE, PREFIX } from "./features.ts";

/** Only the commonest labels get a term, since a trend's cost grows with the cube of its terms. */
const MAX_LABEL_TERMS = 40;
/** A bend needs rows on both sides. */
const ROWS_PER_KNOT = 20;
const MAX_KNOTS = 3;
/** Fewer machine types than this are cheap to learn one by one. */
const CATALOGUE_TYPES = 10;

/** How a numeric column is put on a log-like scale, asinh(value / unit), and the range seen there. */
interface Axis {
  unit: number;
  low: number;
  high: number;
  /** How far beyond that range the trend is followed. */
  reach: number;
}

/** One input of a linear trend. */
export type Term =
  | { shape: "slope"; column: number; centre: number; spread: number }
  | { shape: "bend"; column: number; knot: number; spread: number }
  | { shape: "label"; column: number; code: number }
  | { shape: "missing"; column: number };

/** A term with its value in each training row. */
export interface TermColumn {
  term: Term;
  values: Float64Array;
}

export interface SavedDesign {
  columns: readonly Column[];
  axes: (Axis | null)[];
  /** The columns that nearly every training row had a value in. */
  usual: number[];
}

/** A request as the learner sees it. */
export interface Point {
  /** Held within the range seen in training. */
  row: Float64Array;
  /** Not held, where that differs: only the trend can say what lies beyond the range. */
  beyond?: Float64Array;
  /** The usual columns that it has no value in. */
  lost: number[];
}

/** One feature over all the training rows. NaN is a missing value. */
export interface TrainingColumn {
  column: Column;
  raw: Float64Array;
}

/** Training rows as the learner sees them. */
export interface DesignedRows {
  design: Design;
  table: Table;
  /** Every term that a trend on this table could use. */
  terms: TermColumn[];
}

/** Encodes features, and puts the numeric ones on a log scale, where running times are nearly linear. */
export class Design {
  readonly #encoder: FeatureEncoder;
  readonly #saved: SavedDesign;

  constructor(saved: SavedDesign) {
    this.#encoder = new FeatureEncoder(saved.columns);
    this.#saved = saved;
  }

  get columns(): readonly Column[] {
    return this.#encoder.columns;
  }

  toJSON(): SavedDesign {
    return this.#saved;
  }

  point(features: Features, context: Context): Point {
    const { axes, usual } = this.#saved;
    const row = this.#encoder.row(features, context);
    const outside: [column: number, value: number][] = [];
    for (let column = 0; column < row.length; column++) {
      const axis = axes[column];
      if (!axis) continue;
      const { unit, low, high, reach } = axis;
      const value = onAxis(row[column]!, unit);
      row[column] = clamp(value, low, high);
      if (reach > 0 && (value < low || value > high)) outside.push([column, clamp(value, low - reach, high + reach)]);
    }
    const beyond = outside.length > 0 ? row.slice() : undefined;
    for (const [column, value] of outside) beyond![column] = value;
    return { row, beyond, lost: usual.filter((column) => Number.isNaN(row[column])) };
  }
}

/** A column for each feature that varies. */
export function trainingColumnsOf(features: readonly Features[], contexts: readonly Context[]): TrainingColumn[] {
  const encoder = FeatureEncoder.fit(features);
  const { columns } = encoder.table(features);
  const stated = encoder.columns.flatMap((column, index) =>
    column.name === "machine.type" && typeFollowsFromSize(features) ? [] : { column, raw: columns[index]! },
  );
  return [...stated, ...contextColumnsOf(contexts)];
}

function contextColumnsOf(contexts: readonly Context[]): TrainingColumn[] {
  const byName = new Map<string, TrainingColumn>();
  contexts.forEach((context, row) => {
    for (const name in context) {
      let found = byName.get(name);
      if (!found) {
        const column: Column = { name, kind: "number", presence: 0, labels: [] };
        byName.set(name, (found = { column, raw: new Float64Array(contexts.length).fill(NaN) }));
      }
      found.raw[row] = context[name]!;
      found.column.presence += 1 / contexts.length;
    }
  });
  return [...byName.values()]
    .filter(({ raw }) => raw.some((value) => value !== raw[0]))
    .sort((a, b) => (a.column.name < b.column.name ? -1 : 1));
}

export function designRows(columns: readonly TrainingColumn[], rowCount: number, P: Parameters): DesignedRows {
  const axes = columns.map(({ column, raw }) =>
    column.kind === "label" ? null : fitAxis(raw, reachOf(column.name, P)),
  );
  const values = columns.map(({ raw }, at) => (axes[at] ? raw.map((value) => onAxis(value, axes[at]!.unit)) : raw));
  const known = values.map((each) => (each.includes(NaN) ? each.filter((value) => !Number.isNaN(value)) : each));
  const terms = columns.flatMap(({ column }, at) => termsOf(column, at, known[at]!, rowCount));
  const usual = [...columns.keys()].filter((at) => known[at]!.length >= P.usualPresence * rowCount);
  return {
    design: new Design({ columns: columns.map(({ column }) => column), axes, usual }),
    table: { rowCount, kinds: columns.map(({ column }) => column.kind), columns: values },
    terms: terms.map((term) => ({ term, values: values[term.column]!.map((value) => termValue(term, value)) })),
  };
}

function termsOf({ name, kind, labels }: Column, column: number, known: Float64Array, rowCount: number): Term[] {
  const missing: Term[] = known.length < rowCount ? [{ shape: "missing", column }] : [];
  if (kind === "label")
    return [...labels.slice(0, MAX_LABEL_TERMS).map((_, code): Term => ({ shape: "label", column, code })), ...missing];
  const centre = mean(known);
  const spread = Math.sqrt(mean(known.map((value) => (value - centre) ** 2)));
  if (!(spread > 1e-9)) return missing;
  const knots = comesLate(name) || followsDrift(name) ? [] : knotsOf(known);
  const bends = knots.map((knot): Term => ({ shape: "bend", column, knot, spread }));
  return [{ shape: "slope", column, centre, spread }, ...bends, ...missing];
}

/** One wild earlier run is nothing to extrapolate from, and nor is a limit: it says what a person allowed. */
function reachOf(name: string, P: Parameters): number {
  if (followsDrift(name) || name.startsWith(PREFIX.limit) || name === PIECE_FEATURE) return 0;
  return name.startsWith(PREFIX.upstream) ? P.upstreamReach : P.inputReach;
}

/**
 * In a cloud's catalogue the type's name adds little to provider, cores and memory. Those carry over to a type that
 * was never seen, and the name does not.
 */
function typeFollowsFromSize(rows: readonly Features[]): boolean {
  const countOf = (...names: string[]) => new Set(rows.map((row) => names.map((name) => row.get(name)).join())).size;
  const types = countOf("machine.type");
  return types >= CATALOGUE_TYPES && countOf("machine.provider", "machine.vcpus", "machine.memoryBytes") >= types / 2;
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
  const count = Math.min(MAX_KNOTS, distinct.length - 2, Math.floor(values.length / ROWS_PER_KNOT));
  return Array.from({ length: Math.max(0, count) }, (_, index) => sortedQuantile(distinct, (index + 1) / (count + 1)));
}

function fitAxis(column: Float64Array, ranges: number): Axis {
  let [low, high] = [Infinity, -Infinity];
  for (const value of column) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const magnitudes = () => ascending(column.map(Math.abs).filter((value) => value > 0));
  const unit = (low > 0 ? low / 10 : sortedQuantile(magnitudes(), 0.1)) || 1;
  const range = onAxis(high, unit) - onAxis(low, unit);
  // A slope learned over a narrow range, such as a counter's, says little about what lies far from it.
  return { unit, low: onAxis(low, unit), high: onAxis(high, unit), reach: ranges * range * Math.min(1, range) };
}

function onAxis(value: number, unit: number): number {
  return Math.asinh(clamp(value / unit, -1e100, 1e100));
}
