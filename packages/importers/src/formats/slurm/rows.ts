import { fitted } from "../../tables/delimited.ts";
import { type Header, splitCells } from "../../tables/header.ts";
import { columnKey, type DamagedRow, type TableRow, wrongWidth } from "../../tables/table.ts";
import { type Line, linesOf } from "../../text/lines.ts";
import type { Source } from "../../text/source.ts";
import { STATES } from "./ending.ts";

/** What users type goes into these columns as it is, with any separators and line breaks. */
const FREE_TEXT =
  /^(jobname|(admin|system)?comment|submitline|constraints|workdir|extra|container|std(in|out|err)|wckey|licenses)$/;

/** How the other cells look, by `columnKey`. They are loose enough for a report that a spreadsheet has saved. */
const SHAPES: [column: RegExp, cell: RegExp][] = [
  [/^jobid(raw)?$/, /^\d[\d,]*([_+.]\S*)?$/],
  [/^state$/, new RegExp(`^(${STATES.join("|")})( by \\d+)?$`, "i")],
  [/^(submit|eligible|start|end)$/, /^(unknown|none|[^\d\n]*\d[^\n]*|)$/i],
  [/^(elapsed|timelimit|cputime)raw$|^[ug]id$/, /^(\d[\d., ]*|unlimited|partition\S+|invalid|)$/i],
  [
    /^(elapsed|timelimit|suspended|(total|user|system)cpu|cputime)$/,
    /^([\d-]+:[\d:.,]+|unlimited|partition\S+|invalid|)$/i,
  ],
  [/^(req|alloc)tres$|^tresusage/, /^([\w/:.-]+=\S*|)$/],
  [/^(derived)?exitcode$/, /^(\d+:\d+|)$/],
  [/^((req|alloc|n)(cpus|nodes)|ntasks|reqmem|(max|ave)(rss|vmsize))$/, /^(\d[\d., ]*[a-z?]{0,3}|)$/i],
  [/^(cluster|user|group|account|partition|qos)$/, /^\S*$/],
  [/^$/, /^$/],
];
const ONE_LINE = /^[^\n]*$/;

/** A script given to `sbatch --wrap` is the longest text that a row has. Past these, the row is damaged. */
const MAX_ROW_LINES = 2_000;
const MAX_EXTRA_CELLS = 500;
/** Of where a broken row begins. */
const MAX_TRIES = 5;

interface OpenRow {
  lines: (Line & { cellCount: number })[];
  /** Set once the lines make a whole row. Text in its last column may still go on. */
  cells?: string[];
}

/** The rows of `sacct --parsable2`, which quotes nothing. */
export async function* parsableRows(source: Source, header: Header): AsyncGenerator<TableRow | DamagedRow> {
  const columns = new Columns(header);
  const width = header.names.length;
  let open: OpenRow | undefined;

  function close({ lines, cells }: OpenRow): TableRow | DamagedRow {
    const [line, text] = [lines[0]?.line ?? 0, textOf(lines)];
    // One line with a cell of the wrong shape is passed on, so that the reason for skipping it names the column.
    const whole = lines.length === 1 ? (cells ?? splitCells(text, header.delimiter)) : (columns.align(text) ?? cells);
    return (whole && fitted(whole, line, header)) ?? wrongWidth(line, width);
  }

  /** Lines that passed for more of a row's last text may turn out to be the next row, broken in an earlier column. */
  function takeNextRow({ lines }: OpenRow): OpenRow | undefined {
    let [cellCount, tries] = [1, 0];
    for (let from = lines.length - 1; from > 0 && tries < MAX_TRIES; from--) {
      cellCount += (lines[from]?.cellCount ?? 1) - 1;
      if (cellCount < width) continue;
      const cells = columns.align(textOf(lines.slice(from)));
      if (cells) return { lines: lines.splice(from), cells };
      tries += 1;
    }
    return undefined;
  }

  for await (const { line, text } of linesOf(source)) {
    if (line <= header.line) continue;
    const split = splitCells(text, header.delimiter);
    const isUnfinished = open !== undefined && !open.cells;
    const isFiller = !fitted(split, line, header);
    if (isFiller && (!isUnfinished || split.length >= width)) continue;

    const latest = { line, text, cellCount: split.length };
    let next: OpenRow | undefined = { lines: [latest], cells: columns.align(text, split) };
    const mayGoOn = open && open.lines.length < MAX_ROW_LINES && (isUnfinished || columns.endInFreeText);
    // Text that begins a row and is broken leaves what looks like a whole row on its last line.
    const isBegun = isUnfinished && columns.beginWithFreeText && open?.lines.every(({ cellCount }) => cellCount === 1);
    if (open && mayGoOn && (isBegun || !(next.cells || columns.beginRow(split, open)))) {
      open.lines.push(latest);
      next = open.cells && split.length > 1 ? takeNextRow(open) : undefined;
      if (split.length > 1) open.cells ??= columns.align(textOf(open.lines));
    }
    if (open && next) yield close(open);
    open = next ?? open;
  }
  if (open) yield close(open);
}

function textOf(lines: Line[]): string {
  return lines.map(({ text }) => text).join("\n");
}

class Columns {
  readonly #delimiter: string;
  /** `undefined` for free text. */
  readonly #shapes: (RegExp | undefined)[];
  /** The columns before the first free text, if the job's id is among them. */
  readonly #opening?: (RegExp | undefined)[];
  readonly beginWithFreeText: boolean;
  readonly endInFreeText: boolean;

  constructor({ names, delimiter }: Header) {
    const keys = names.map(columnKey);
    this.#delimiter = delimiter;
    this.#shapes = keys.map((key) =>
      FREE_TEXT.test(key) ? undefined : (SHAPES.find(([column]) => column.test(key))?.[1] ?? ONE_LINE),
    );
    const fixed = [...this.#shapes, undefined].indexOf(undefined);
    if (keys.slice(0, fixed).some((key) => key.startsWith("jobid"))) this.#opening = this.#shapes.slice(0, fixed);
    this.beginWithFreeText = fixed === 0;
    this.endInFreeText = this.#shapes.at(-1) === undefined;
  }

  /** Whether a line that is no whole row is the start of one, rather than more of the last row's text. */
  beginRow(split: string[], last: OpenRow): boolean {
    const [opening, width] = [this.#opening, this.#shapes.length];
    // Two lines that are each wide enough are two rows, however odd their cells.
    if (split.length >= width && last.lines.length === 1 && (last.lines[0]?.cellCount ?? 0) >= width) return true;
    if (!opening?.every((shape, at) => shape?.test(split[at]?.trim() ?? "\n"))) return false;
    // The rest of a name, as in `2|COMPLETED`, can look like an id, so one cell alone does not end an unfinished row.
    return split.length > opening.length && (opening.length > 1 || last.cells !== undefined);
  }

  /** One cell per column, such that every cell has its column's shape. */
  align(text: string, split = splitCells(text, this.#delimiter)): string[] | undefined {
    const width = this.#shapes.length;
    if (split.length < width && text.includes('"')) split = text.split(this.#delimiter);
    if (split.length < width || split.length > width + MAX_EXTRA_CELLS) return undefined;
    if (split.length === width) return this.#fits(split) ? split : undefined;
    // Text seldom ends in the separator. An empty cell there is more likely the next column's, or one too many.
    const trimmed = split.slice(width).every((cell) => cell === "") ? split.slice(0, width) : undefined;
    return this.#join(split, false) ?? (trimmed && this.#fits(trimmed) ? trimmed : this.#join(split, true));
  }

  #fits(cells: string[]): boolean {
    return this.#shapes.every((shape, at) => shape?.test(cells[at]?.trim() ?? "") ?? true);
  }

  /** Searches for the cells that each free text takes. Where there is a choice, the earlier text takes fewer. */
  #join(split: string[], mayEndInSeparator: boolean): string[] | undefined {
    const shapes = this.#shapes;
    const deadEnds = new Set<number>();
    const from = (column: number, at: number): string[] | undefined => {
      const state = at * shapes.length + column;
      if (column === shapes.length) return at === split.length ? [] : undefined;
      if (deadEnds.has(state)) return undefined;
      const shape = shapes[column];
      const lastEnd = shape ? at + 1 : split.length - (shapes.length - column - 1);
      for (let end = at + 1; end <= lastEnd; end++) {
        const isPossible = shape ? shape.test(split[at]?.trim() ?? "") : end === at + 1 || split[end - 1] !== "";
        const rest = isPossible || (!shape && mayEndInSeparator) ? from(column + 1, end) : undefined;
        if (rest) return [split.slice(at, end).join(this.#delimiter), ...rest];
      }
      deadEnds.add(state);
      return undefined;
    };
    return from(0, 0);
  }
}
