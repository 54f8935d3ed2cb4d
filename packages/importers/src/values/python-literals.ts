const WORDS = new Map<string, boolean | null>([
  ["True", true],
  ["False", false],
  ["None", null],
]);

/** The top-level members of a Python `dict` literal that are text, numbers or booleans. */
export function parsePythonDict(literal: string): Record<string, unknown> {
  const tokens = [...topLevelTokens(literal)];
  return Object.fromEntries(
    tokens.flatMap((token, at) => {
      const [key, value, next] = [tokens[at - 1], tokens[at + 1], tokens[at + 2]];
      const isMember = token === ":" && key && value && (next === "," || next === "}");
      return isMember ? [[valueOf(key), valueOf(value)]] : [];
    }),
  );
}

/** The strings in a Python `list` literal. */
export function parsePythonStrings(literal: string): string[] {
  return [...topLevelTokens(literal)].filter(isQuoted).map((token) => String(valueOf(token)));
}

function* topLevelTokens(literal: string): Generator<string> {
  const tokenStart = /['"[\]{}(),:]|[^\s'"[\]{}(),:]+/g;
  let depth = 0;
  for (let match = tokenStart.exec(literal); match; match = tokenStart.exec(literal)) {
    const [start] = match;
    if (isQuoted(start)) tokenStart.lastIndex = closingQuote(literal, match.index) + 1;
    if (depth === 1) yield literal.slice(match.index, tokenStart.lastIndex);
    if ("[{(".includes(start)) depth += 1;
    if ("]})".includes(start)) depth -= 1;
  }
}

/** Where the string that opens at `open` closes, or the text's length if it never does. */
export function closingQuote(text: string, open: number): number {
  let at = open + 1;
  while (at < text.length && text[at] !== text[open]) at += text[at] === "\\" ? 2 : 1;
  return Math.min(at, text.length);
}

function isQuoted(token: string): boolean {
  return token.startsWith("'") || token.startsWith('"');
}

function valueOf(token: string): unknown {
  if (isQuoted(token)) return token.slice(1, -1).replace(/\\(['"\\])/g, "$1");
  return WORDS.get(token) ?? (Number.isFinite(Number(token)) ? Number(token) : null);
}
