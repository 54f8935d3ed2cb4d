import { isObject, objectsOf } from "../../text/json.ts";
import type { Source } from "../../text/source.ts";
import { jsonFields } from "../../values/fields.ts";
import type { TextFormat } from "../format.ts";
import { TracedRun } from "./run.ts";
import { NEXTFLOW_MISSING } from "./task.ts";

/** The tasks are a JavaScript literal at the page's end, after megabytes of libraries. */
const DATA = /window\.data ?= ?(?=\{\s{0,20}"trace"\s{0,20}:\s{0,20}([[n]))/;
const DATA_CHARACTERS = 100;

/** The page of `-with-report`. Unlike a default trace, it has what each task requested. */
export const nextflowReport: TextFormat = {
  name: "nextflow",
  recognises: ({ head }) =>
    /^\s*<(!doctype|html|!--|script)/i.test(head) && (/nextflow/i.test(head) || DATA.test(head)),
  createReader: (context) => ({
    async *read(source, path) {
      const { line, chunks } = await dataOf(source);
      const run = new TracedRun(path, context);
      for await (const record of objectsOf(chunks, { unwraps: true, embeddedAtLine: line })) {
        if (record.ok && isObject(record.value))
          yield* run.add(record.line, jsonFields(record.value, NEXTFLOW_MISSING));
        else yield { path, line: record.line, skipped: record.ok ? "not a task's record" : record.reason };
      }
      yield* run.finish();
    },
  }),
};

/** The page from the start of its data on. */
async function dataOf(source: Source): Promise<{ line: number; chunks: AsyncIterable<string> }> {
  const iterator = source.chunks[Symbol.asyncIterator]();
  let [line, text] = [1, ""];
  for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
    text += next.value;
    const match = DATA.exec(text);
    const passed = match ? match.index + match[0].length : Math.max(0, text.length - DATA_CHARACTERS);
    line += text.slice(0, passed).split("\n").length - 1;
    text = text.slice(passed);
    if (!match) continue;
    if (match[1] === "n")
      throw new Error("Nextflow lists no tasks in the report of a very large run; import its trace");
    async function* chunks() {
      yield text;
      yield* { [Symbol.asyncIterator]: () => iterator };
    }
    return { line, chunks: chunks() };
  }
  throw new Error("a page with no task records; of Nextflow's pages, only the execution report has them");
}
