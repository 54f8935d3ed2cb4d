import { isObject, objectsOf } from "../../text/json.ts";
import type { Source } from "../../text/source.ts";
import { jsonFields } from "../../values/fields.ts";
import type { TextFormat } from "../format.ts";
import { TracedRun } from "./run.ts";
import { isStubRun, NEXTFLOW_MISSING, STUB_RUN } from "./task.ts";

/** The tasks are a JavaScript literal at the page's end, after megabytes of libraries. */
const DATA = /window\.data ?= ?(?=\{\s{0,20}"trace"\s{0,20}:\s{0,20}([[n]))/;
const COMMAND = /class="nfcommand">\s*<code>([^<]*)/;
/** What is kept of one chunk, so that the data's start or the command can span two. */
const OVERLAP_CHARACTERS = 10_000;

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
    if (isStubRun({ commandLine: COMMAND.exec(text)?.[1] })) throw new Error(`the report of ${STUB_RUN}`);
    const match = DATA.exec(text);
    const passed = match ? match.index + match[0].length : Math.max(0, text.length - OVERLAP_CHARACTERS);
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
