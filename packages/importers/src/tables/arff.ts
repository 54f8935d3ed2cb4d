import { FILE_LIMITS } from "../text/limits.ts";
import { type Line, linesOf } from "../text/lines.ts";
import type { Source } from "../text/source.ts";
import { closingQuote } from "../values/python-literals.ts";
import { type Column, type DamagedRow, type Table, type TableRow, tooManyColumns, wrongWidth } from "./table.ts";

interface Token {
  text: string;
  quoted: boolean;
}

const KINDS = new Map<string, Column["kind"]>([
  ["numeric", "numeric"],
  ["real", "numeric"],
  ["integer", "numeric"],
  ["string", "string"],
  ["date", "date"],
]);
const ESCAPES = new Map(Object.entries({ n: "\n", r: "\r", t: "\t" }));

export function isArff({ head }: Source): boolean {
  return /^[ \t]*@(relation|attribute)\s/im.test(head);
}

/** Weka's attribute-relation format, dense and sparse. */
export async function arffTable(source: Source): Promise<Table<TableRow | DamagedRow>> {
  const lines = linesOf(source);
  const columns: Column[] = [];
  // Not `for await`, which would close the lines when the header ends.
  for (let next = await lines.next(); !next.done; next = await lines.next()) {
    const { line, text } = next.value;
    if (/^\s*@data\b/i.test(text)) return { columns, rows: rowsOf(lines, columns) };
    if (!/^\s*@attribute\s/i.test(text)) continue;
    if (columns.push(columnOf(tokensOf(text) ?? [], line)) > FILE_LIMITS.columns) throw tooManyColumns();
  }
  throw new Error("the ARFF file has no @data line");
}

function columnOf([, name, type, ...rest]: Token[], line: number): Column {
  if (!name || !type) throw new Error(`line ${line}: an @attribute needs a name and a type`);
  if (isBare(type, "{")) {
    const labels = rest.filter((token) => !isBare(token, "}")).map(({ text }) => text);
    return { name: name.text, kind: "nominal", labels };
  }
  const kind = KINDS.get(type.text.toLowerCase());
  if (!kind) throw new Error(`line ${line}: attributes of type ${type.text.slice(0, 40)} are not supported`);
  return { name: name.text, kind };
}

async function* rowsOf(lines: AsyncIterable<Line>, columns: Column[]): AsyncGenerator<TableRow | DamagedRow> {
  // What a sparse row omits is zero, which for a nominal column is its first label.
  const zeros = columns.map(({ kind, labels }) => (kind === "numeric" ? "0" : labels?.[0]));
  for await (const { line, text } of lines) {
    const tokens = tokensOf(text);
    if (tokens?.length === 0) continue;
    if (!tokens) {
      yield { line, problem: "a quote is opened and never closed" };
      continue;
    }
    const hasWeight = tokens.length > 3 && isBare(tokens.at(-3), "{") && isBare(tokens.at(-1), "}");
    const values = hasWeight ? tokens.slice(0, -3) : tokens;
    const cells = isBare(values[0], "{") ? sparseCells(values, zeros) : values.map(cellOf);
    yield cells?.length === columns.length ? { line, cells } : wrongWidth(line, columns.length);
  }
}

function sparseCells(tokens: Token[], zeros: TableRow["cells"]): TableRow["cells"] | undefined {
  if (tokens.length % 2 !== 0 || !isBare(tokens.at(-1), "}")) return undefined;
  const cells = [...zeros];
  for (let at = 1; at < tokens.length - 1; at += 2) {
    const index = Number(tokens[at]?.text);
    if (!(index in cells)) return undefined;
    cells[index] = cellOf(tokens[at + 1]);
  }
  return cells;
}

function cellOf(token: Token | undefined): string | undefined {
  return isBare(token, "?") ? undefined : token?.text;
}

function isBare(token: Token | undefined, text: string): boolean {
  return token?.text === text && !token.quoted;
}

/** Commas and white space both separate. Gives `undefined` if a quote stays open. */
function tokensOf(text: string): Token[] | undefined {
  const tokens: Token[] = [];
  const tokenStart = /['"{}%]|[^\s,'"{}%][^\s,{}%]*/g;
  for (let match = tokenStart.exec(text); match && match[0] !== "%"; match = tokenStart.exec(text)) {
    const [start] = match;
    if (start !== "'" && start !== '"') {
      tokens.push({ text: start, quoted: false });
      continue;
    }
    const end = closingQuote(text, match.index);
    if (end === text.length) return undefined;
    const escaped = text.slice(tokenStart.lastIndex, end);
    tokens.push({ text: escaped.replace(/\\(.)/g, (_, next: string) => ESCAPES.get(next) ?? next), quoted: true });
    tokenStart.lastIndex = end + 1;
  }
  return tokens;
}
