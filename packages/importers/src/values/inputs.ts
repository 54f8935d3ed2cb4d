import type { InputValue } from "@runcast/contract";

/** JSON's syntax for numbers, under which a label such as `007` or `0x1f` stays a label. */
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** The value of a `NAME=VALUE` input. It must get the same type in a request as in the history. */
export function parseInput(text: string): InputValue {
  if (text === "true" || text === "false") return text === "true";
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}
