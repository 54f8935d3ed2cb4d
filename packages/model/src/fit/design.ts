import type { Table } from "@runcast/learners";
import { OWN_PREFIX, UPSTREAM_PREFIX } from "../context/feature-names.ts";
import { type Column, FeatureEncoder } from "../features/encoder.ts";
import type { Features } from "../features/features.ts";
import { ascending, clamp, mean, sortedQuantile } from "../statistics.ts";

const MAX_LABEL_TERMS = 40;
const ROWS_PER_KNOT = 20;
const MAX_KNOTS = 3;
/** Fewer machine types than this are cheap to learn one by one. */
const CATALOGUE_TYPES = 10;
/** How far a trend is followed beyond the range seen, in lengths of that range on the log scale. */
const INPUT_REACH = 6;
const CONTEXT_REACH = 1;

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

/** Encodes features, and puts the numeric ones on a log scale, where running times are nearly linear. */
export class Design {
  readonly #encoder: FeatureEncoder;
  readonly #axes: (Axis | null)[];

  constructor({ columns, axes }: SavedDesign) {
    this.#encoder = new FeatureEncoder(columns);
    this.#axes = axes;
  }

  static fit(rows: readonly Features[]): { design: Design; table: Table } {
    const isTypeRedundant = typeFollowsFromSize(rows);
    const all = FeatureEncoder.fit(rows).columns;
    const encoder = new FeatureEncoder(all.filter(({ name }) => name !== "machine.type" || !isTypeRedundant));
    const raw = encoder.table(rows);
    const axes = raw.columns.map((values, index) => (raw.kinds[index] === "number" ? fitAxis(values) : null));
    const columns = raw.columns.map((values, index) => {
      const axis = axes[index];
      return axis ? values.map((value) => onAxis(value, axis.unit)) : values;
    });
    return { design: new Design({ columns: encoder.columns, axes }), table: { ...raw, columns } };
  }

  get columns(): readonly Column[] {
    return this.#encoder.columns;
  }

  save(): SavedDesign {
    return { columns: this.columns, axes: this.#axes };
  }

  point(features: Features): Point {
    const row = this.#encoder.row(features);
    const outside: [column: number, value: number][] = [];
    for (let column = 0; column < row.length; column++) {
      const axis = this.#axes[column];
      if (!axis) continue;
      const value = onAxis(row[column]!, axis.unit);
      row[column] = clamp(value, axis.low, axis.high);
      if (value < axis.low || value > axis.high) {
        // A slope learned over a narrow range, such as a counter's, says little about what lies far from it.
        const range = axis.high - axis.low;
        const reach =
          (isContext(this.columns[column]!.name) ? CONTEXT_REACH : INPUT_REACH) * range * Math.min(1, range);
        outside.push([column, clamp(value, axis.low - reach, axis.high + reach)]);
      }
    }
    if (outside.length === 0) return { row };
    const beyond = row.slice();
    for (const [column, value] of outside) {
      // One wild earlier run must not be extrapolated from.
      if (!this.columns[column]!.name.startsWith(OWN_PREFIX)) beyond[column] = value;
    }
    return { row, beyond };
  }

  /** Every term that a trend on this table could use. */
  terms(table: Table): Term[] {
    return this.columns.flatMap(({ name, kind, labels, presence }, column): Term[] => {
      const missing: Term[] = presence < 1 ? [{ shape: "missing", column }] : [];
      if (kind === "label") {
        return [
          ...labels.slice(0, MAX_LABEL_TERMS).map((_, code): Term => ({ shape: "label", column, code })),
          ...missing,
        ];
      }
      const values = table.columns[column]!.filter((value) => !Number.isNaN(value));
      const centre = mean(values);
      const spread = Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
      if (!(spread > 1e-9)) return missing;
      const bends = isContext(name)
        ? []
        : knotsOf(values).map((knot): Term => ({ shape: "bend", column, knot, spread }));
      return [{ shape: "slope", column, centre, spread }, ...bends, ...missing];
    });
  }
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

function isContext(name: string): boolean {
  return name.startsWith(OWN_PREFIX) || name.startsWith(UPSTREAM_PREFIX);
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

function fitAxis(column: Float64Array): Axis {
  const values = ascending(column.filter((value) => !Number.isNaN(value)));
  const magnitudes = ascending(values.map(Math.abs).filter((value) => value > 0));
  const unit = values[0]! > 0 ? values[0]! / 10 || 1 : sortedQuantile(magnitudes, 0.1) || 1;
  return { unit, low: onAxis(values[0]!, unit), high: onAxis(values.at(-1)!, unit) };
}

function onAxis(value: number, unit: number): number {
  return Math.asinh(clamp(value / unit, -1e100, 1e100));
}
