import { FILE_LIMITS } from "./limits.ts";
import { headLines, linesOf } from "./lines.ts";
import { openSource, type Source } from "./source.ts";

const LONG_LINE_CHARACTERS = 64 * 1024;

/** A JSON value and the line on which it starts. The reason never quotes the text, which may hold secrets. */
export type JsonRecord = { line: number } & ({ ok: true; value: unknown } | { ok: false; reason: string });

/** Reads one JSON value per line. An array of objects, or objects printed over several lines, work as well. */
export async function* readJsonLines(path: string): AsyncGenerator<JsonRecord> {
  try {
    yield* jsonRecords(await openSource(path));
  } catch (error) {
    throw new Error(`${path}: ${(error as Error).message}`, { cause: error });
  }
}

export function jsonRecords(source: Source): AsyncIterable<JsonRecord> {
  const start = source.head.trimStart();
  // An object that does not end on its first line, unless the next line shows that the first is merely damaged.
  const [first = "", second = ""] = headLines(source, 2).map(({ text }) => text.trimEnd());
  const opensObject = start.startsWith("{") && !first.endsWith("}") && second !== "" && !second.startsWith('{"');
  const spansLines = opensObject || /^\[\s*[{\]]/.test(start);
  const isOneLongDocument = !start.slice(0, LONG_LINE_CHARACTERS).includes("\n") && /"workflow"\s*:\s*\{/.test(start);
  return spansLines || isOneLongDocument ? objectsOf(source) : valuesByLine(source);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseJson(text: string, line = 1): JsonRecord {
  if (text.length > FILE_LIMITS.jsonDepth && new Nesting().exceedsLimit(text)) {
    return { line, ok: false, reason: TOO_DEEP };
  }
  return parseShallowJson(text, line);
}

const TOO_DEEP = `nested deeper than the limit of ${FILE_LIMITS.jsonDepth} levels`;

function parseShallowJson(text: string, line: number): JsonRecord {
  try {
    return { line, ok: true, value: JSON.parse(text) };
  } catch {
    return { line, ok: false, reason: "not valid JSON" };
  }
}

async function* valuesByLine(source: Source): AsyncGenerator<JsonRecord> {
  for await (const { line, text } of linesOf(source)) yield parseJson(text.trim(), line);
}

/** Cuts the text into its outermost objects, so that an array of any length streams. */
async function* objectsOf({ chunks }: Source): AsyncGenerator<JsonRecord> {
  const nesting = new Nesting();
  let line = 1;
  let open: { line: number; text: string } | undefined;
  for await (const chunk of chunks) {
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk.charAt(at);
      if (character === "\n") line += 1;
      if (!open && character !== "{") continue;
      if (!open) [open, from] = [{ line, text: "" }, at];
      const depth = nesting.after(character);
      if (depth > FILE_LIMITS.jsonDepth) throw new Error(`line ${line} is ${TOO_DEEP}`);
      if (depth > 0) continue;
      yield parseShallowJson(open.text + chunk.slice(from, at + 1), open.line);
      open = undefined;
    }
    if (!open) continue;
    open.text += chunk.slice(from);
    if (open.text.length > FILE_LIMITS.documentCharacters) {
      throw new Error(`a JSON document is larger than the limit of ${FILE_LIMITS.documentCharacters / 2 ** 20} MiB`);
    }
  }
  if (open) yield { line: open.line, ok: false, reason: "not valid JSON: the file ends inside an object" };
}

/** Follows the depth of brackets outside strings. */
class Nesting {
  #depth = 0;
  #inString = false;
  #escaped = false;

  after(character: string): number {
    if (this.#escaped) this.#escaped = false;
    else if (character === '"') this.#inString = !this.#inString;
    else if (this.#inString) this.#escaped = character === "\\";
    else if (character === "{" || character === "[") this.#depth += 1;
    else if (character === "}" || character === "]") this.#depth -= 1;
    return this.#depth;
  }

  exceedsLimit(text: string): boolean {
    for (let at = 0; at < text.length; at++) if (this.after(text.charAt(at)) > FILE_LIMITS.jsonDepth) return true;
    return false;
  }
}
