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

/** An API or a command wraps its records in one of these lists: `{"events": [...], "totalCount": 2}`. */
const LISTS = "jobs|events|task_instances|items|data|records|rows|runs|trace";
const BESIDE_LISTS = "meta|metadata|apiVersion|kind|schema|command|count|total\\w*|errors|warnings";
const OPENS_ENVELOPE = new RegExp(`^\\{\\s*"(${LISTS}|${BESIDE_LISTS})"\\s*:`, "i");
const NAMES_LIST = new RegExp(`"(${LISTS})"\\s*:\\s*$`, "i");

export function jsonRecords(source: Source): AsyncIterable<JsonRecord> {
  const start = source.head.trimStart();
  const [first = "", second = ""] = headLines(source, 2).map(({ text }) => text.trimEnd());
  if (OPENS_ENVELOPE.test(start) && !isEventLine(first)) return objectsOf(source.chunks, { unwraps: true });
  // An object that does not end on its first line, unless the next line shows that the first is merely damaged.
  const opensObject = start.startsWith("{") && !first.endsWith("}") && second !== "" && !second.startsWith('{"');
  const spansLines = opensObject || /^\[\s*[{\]]/.test(start);
  const isOneLongDocument =
    !start.slice(0, LONG_LINE_CHARACTERS).includes("\n") && /"(workflow|calls)"\s*:\s*\{/.test(start);
  return spansLines || isOneLongDocument ? objectsOf(source.chunks) : valuesByLine(source);
}

/** An event may have further fields of any name, and in any order. */
function isEventLine(text: string): boolean {
  const record = parseJson(text.trim());
  return record.ok && isObject(record.value) && ("task" in record.value || "eventTime" in record.value);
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

interface Cutting {
  /** An object that holds a list of records gives those, and not itself. */
  unwraps?: boolean;
  /** The JSON is a part of some other text: it starts on this line, has JavaScript's escapes, and ends with its object. */
  embeddedAtLine?: number;
}

/** Cuts the text into its outermost objects, so that an array of any length streams. */
export async function* objectsOf(
  chunks: AsyncIterable<string>,
  { unwraps, embeddedAtLine }: Cutting = {},
): AsyncGenerator<JsonRecord> {
  const nesting = new Nesting();
  let line = embeddedAtLine ?? 1;
  let open: { line: number; text: string } | undefined;
  /** Inside an envelope's list, and then past it. */
  let envelope: "list" | "rest" | undefined;
  for await (const chunk of chunks) {
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk.charAt(at);
      if (character === "\n") line += 1;
      if (!open && !envelope && character !== "{") continue;
      const before = nesting.depth;
      const depth = nesting.after(character);
      if (depth === before) continue;
      if (depth > FILE_LIMITS.jsonDepth) throw new Error(`line ${line} is ${TOO_DEEP}`);

      const recordDepth = envelope ? 2 : 0;
      if (!open && envelope !== "rest" && before === recordDepth && character === "{") {
        [open, from] = [{ line, text: "" }, at];
      } else if (open && depth === recordDepth) {
        const text = open.text + chunk.slice(from, at + 1);
        yield parseShallowJson(embeddedAtLine ? text.replace(/\\(['\\])/g, withoutJsEscape) : text, open.line);
        open = undefined;
      } else if (open && unwraps && before === 1 && character === "[") {
        const latest = (at - from < 100 ? open.text.slice(-100) : "") + chunk.slice(Math.max(from, at - 100), at);
        if (NAMES_LIST.test(latest)) [open, envelope] = [undefined, "list"];
      } else if (envelope && depth < 2) envelope = depth === 0 ? undefined : "rest";
      if (depth === 0 && embeddedAtLine) return;
    }
    if (!open) continue;
    open.text += chunk.slice(from);
    if (open.text.length > FILE_LIMITS.documentCharacters) {
      throw new Error(`a JSON document is larger than the limit of ${FILE_LIMITS.documentCharacters / 2 ** 20} MiB`);
    }
  }
  if (open || envelope) {
    yield { line: open?.line ?? line, ok: false, reason: "not valid JSON: the file ends inside an object" };
  }
}

function withoutJsEscape(escape: string, character: string): string {
  return character === "'" ? character : escape;
}

/** Follows the depth of brackets outside strings. */
class Nesting {
  depth = 0;
  #inString = false;
  #escaped = false;

  after(character: string): number {
    if (this.#escaped) this.#escaped = false;
    else if (character === '"') this.#inString = !this.#inString;
    else if (this.#inString) this.#escaped = character === "\\";
    else if (character === "{" || character === "[") this.depth += 1;
    else if (character === "}" || character === "]") this.depth -= 1;
    return this.depth;
  }

  exceedsLimit(text: string): boolean {
    for (let at = 0; at < text.length; at++) if (this.after(text.charAt(at)) > FILE_LIMITS.jsonDepth) return true;
    return false;
  }
}
