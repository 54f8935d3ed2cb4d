import type { Column, TableRow } from "@runcast/importers";
import { type Random, seededRandom } from "@runcast/learners";
import { stringify } from "csv-stringify/sync";
import { sampleOf } from "../sampling.ts";
import { type DatasetOptions, readDataset } from "./extract.ts";

type Cells = TableRow["cells"];

export interface SamplingOptions extends DatasetOptions {
  /** Columns that every sample has. By default the last, where a class usually stands. */
  keep?: readonly string[];
  /** By default a hundredth of the largest sample. */
  minRows?: number;
  maxRows: number;
  /** The chance that any other column is in a sample. */
  columnChance: number;
  seed: number;
}

/** Miu and Missier's horizontal and vertical sampling. It holds at most `maxRows` rows, however long the file. */
export class DatasetSampler {
  readonly #columns: Column[];
  readonly #rows: Cells[];
  readonly #kept: Set<number>;
  readonly #minRows: number;
  readonly #columnChance: number;
  readonly #random: Random;

  private constructor(columns: Column[], rows: Cells[], kept: Set<number>, options: SamplingOptions, random: Random) {
    this.#columns = columns;
    this.#rows = rows;
    this.#kept = kept;
    this.#minRows = options.minRows ?? Math.ceil(rows.length / 100);
    this.#columnChance = options.columnChance;
    this.#random = random;
  }

  static async open(path: string, options: SamplingOptions): Promise<DatasetSampler> {
    const { columns, rows } = await readDataset(path, options);
    const kept = new Set(options.keep?.map((name) => columnIndex(columns, name, path)) ?? [columns.length - 1]);
    const random = seededRandom(options.seed);
    const reservoir: Cells[] = [];
    let seen = 0;
    for await (const { cells } of rows) {
      const place = seen < options.maxRows ? seen : Math.floor(random() * (seen + 1));
      if (place < options.maxRows) reservoir[place] = cells;
      seen++;
    }
    const { minRows = 1 } = options;
    if (seen < minRows) throw new Error(`${path} has ${seen} rows, and a sample needs at least ${minRows}`);
    return new DatasetSampler(columns, reservoir, kept, options, random);
  }

  get format(): "arff" | "csv" {
    return this.#columns[0]?.kind ? "arff" : "csv";
  }

  /** The text of a new sample. */
  next(): string {
    const rowCount = this.#minRows + Math.floor(this.#random() * (this.#rows.length - this.#minRows + 1));
    const chosen = this.#drawColumns();
    const columns = chosen.map((at) => this.#columns[at]!);
    const rows = sampleOf(this.#rows, rowCount, this.#random).map((cells) => chosen.map((at) => cells[at]));
    return this.format === "arff" ? arffText(columns, rows) : stringify([columns.map(({ name }) => name), ...rows]);
  }

  /** Never the kept columns alone, since a class with nothing to predict it from is no task. */
  #drawColumns(): number[] {
    const all = [...this.#columns.keys()];
    const optional = all.filter((at) => !this.#kept.has(at));
    const drawn = optional.filter(() => this.#random() < this.#columnChance);
    const chosen = new Set([...this.#kept, ...(drawn.length > 0 ? drawn : sampleOf(optional, 1, this.#random))]);
    return all.filter((at) => chosen.has(at));
  }
}

function columnIndex(columns: Column[], name: string, path: string): number {
  const names = columns.map((column) => column.name);
  if (!names.includes(name)) throw new Error(`${path} has no column "${name}". It has: ${names.join(", ")}`);
  return names.indexOf(name);
}

function arffText(columns: Column[], rows: Cells[]): string {
  const typeOf = ({ kind, labels }: Column) =>
    labels ? `{${labels.map(arffValue).join(",")}}` : kind === "numeric" ? kind : "string";
  const attributes = columns.map((column) => `@attribute ${arffValue(column.name)} ${typeOf(column)}`);
  const data = rows.map((cells) => cells.map(arffValue).join(","));
  return ["@relation sample", ...attributes, "@data", ...data, ""].join("\n");
}

function arffValue(text: string | undefined): string {
  if (text === undefined) return "?";
  if (/^[\w.+-]+$/.test(text)) return text;
  return `'${text.replace(/['\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}'`;
}
