import { FILE_LIMITS } from "./limits.ts";
import type { Source } from "./source.ts";

export interface Line {
  /** Counted from 1. */
  line: number;
  text: string;
}

const LINE_BREAK = /\r\n|\n|\r/;

/** The lines that are not blank. `readline` is not used because it would buffer a line of any length. */
export async function* linesOf({ chunks }: Source): AsyncGenerator<Line> {
  let line = 0;
  let unfinished = "";
  let afterCarriageReturn = false;
  for await (const chunk of chunks) {
    const texts = (afterCarriageReturn && chunk.startsWith("\n") ? chunk.slice(1) : chunk).split(LINE_BREAK);
    afterCarriageReturn = chunk.endsWith("\r");
    texts[0] = unfinished + texts[0];
    if (texts[0].length > FILE_LIMITS.lineCharacters) throw lineTooLong(line + 1);
    unfinished = texts.pop() ?? "";
    for (const text of texts) {
      line += 1;
      if (text.trim()) yield { line, text };
    }
  }
  if (unfinished.trim()) yield { line: line + 1, text: unfinished };
}

export function lineTooLong(line: number): Error {
  return new Error(`line ${line} is longer than the limit of ${FILE_LIMITS.lineCharacters / 2 ** 20} MiB`);
}

/** The first lines that are not blank, without reading on. The last one may be cut short. */
export function headLines({ head }: Source, count = 50): Line[] {
  return head
    .split(LINE_BREAK)
    .map((text, index) => ({ line: index + 1, text }))
    .filter(({ text }) => text.trim())
    .slice(0, count);
}
