/** Breaks text into lines of at most `width` characters: after a space or a name's separator, or else anywhere. */
export function wrapped(text: string, width: number): string[] {
  const line = new RegExp(`.{1,${width}}$|.{0,${width - 1}}[ :/_]|.{${width}}`, "gsu");
  return text.match(line)?.map((part) => part.trimEnd()) ?? [""];
}
