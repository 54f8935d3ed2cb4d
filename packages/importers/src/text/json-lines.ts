const WRITE_CHARACTERS = 64 * 1024;

/** A line for each value, in pieces of a size worth writing. */
export async function* asJsonLines(values: AsyncIterable<unknown>): AsyncGenerator<string> {
  let text = "";
  try {
    for await (const value of values) {
      text += `${JSON.stringify(value)}\n`;
      if (text.length < WRITE_CHARACTERS) continue;
      yield text;
      text = "";
    }
  } finally {
    // What was read before an error is still written.
    yield text;
  }
}
