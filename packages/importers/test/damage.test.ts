import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { parseEvent } from "@runcast/contract";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type ImportOptions, parseJson } from "../src/index.ts";
import * as samples from "./samples.ts";
import { fileOf, importPaths } from "./support.ts";

const { joined, jsonLines, RAW_TASK } = samples;

const FILES: [name: string, text: string, options?: ImportOptions][] = [
  ["events", jsonLines([{ id: "a", task: "t", durationSeconds: 1, inputs: { size: 2 } }])],
  ["trace", joined(samples.TRACE_ROWS)],
  ["trace with scripts", joined([Object.keys(RAW_TASK), Object.values(RAW_TASK)])],
  ["weblog", JSON.stringify(samples.weblog("process_completed"), null, 1)],
  ["benchmark", joined(samples.BENCHMARK_ROWS)],
  ["sacct", joined(samples.SACCT_ROWS, "|")],
  ["fixed-width sacct", "JobID     State  Elapsed\n----- --------- --------\n7     COMPLETED 00:00:09\n"],
  ["SWF", samples.SWF],
  ["WfFormat", JSON.stringify(samples.WFFORMAT_1_5, null, 1)],
  [
    "OpenLineage",
    jsonLines(["START", "COMPLETE"].map((type, at) => samples.airflowTask(type, "a", at, "load", "['x']"))),
  ],
  ["a DAG run", JSON.stringify({ events: samples.dagRun("r") })],
  ["execution report", samples.executionReport()],
  ["sacct with free text", "JobID|JobName|State|Elapsed|Comment\n7|a|b\nc|COMPLETED|00:00:09|runcast:n=1 d\ne|f\n"],
  ["old sacct JSON", JSON.stringify(samples.sacctJson("old"))],
  ["current sacct JSON", JSON.stringify(samples.sacctJson("current"), null, 1)],
  ["PBS", samples.PBS_LOG],
  ["Airflow", joined(samples.AIRFLOW_ROWS, ",")],
  ["Airflow JSON", JSON.stringify({ task_instances: samples.asRecords(samples.AIRFLOW_ROWS) })],
  ["Cromwell", JSON.stringify(samples.CROMWELL)],
  ["Argo", JSON.stringify(samples.ARGO)],
  ["dbt", JSON.stringify(samples.DBT_RESULTS)],
  ["JSON records", JSON.stringify(samples.asRecords(samples.TABLE_ROWS))],
  ["CSV", joined(samples.TABLE_ROWS, ","), { timezone: "Europe/Oslo" }],
  ["ARFF", samples.ARFF, { task: "t", columns: [["duration", "time"]] }],
];

const SPLINTERS = [..."\"'{}[],;|\t\n\r\\-.:%\0 (".split(""), "null", "1e999", "9".repeat(30), "__proto__", "\uFEFF"];
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom("", ...SPLINTERS)), {
  minLength: 1,
  maxLength: 4,
});

const PATH = fileOf("");

/** Either valid events, or a refusal that the importer worded itself rather than a fault of the program. */
async function expectOrderlyEnd(content: string | Uint8Array, options?: ImportOptions): Promise<void> {
  writeFileSync(PATH, content);
  const outcome = await importPaths([PATH], options).catch((error: Error) => error);
  if (outcome instanceof Error) expect(outcome.cause ?? outcome).not.toSatisfy(isFault);
  else expect(outcome.events.map((event) => parseEvent(event).ok)).not.toContain(false);
}

const isFault = (error: unknown) =>
  error instanceof TypeError || error instanceof RangeError || error instanceof SyntaxError;

describe.each(FILES)("%s", (_, text, options) => {
  test("ends in order after random edits", async () => {
    const property = fc.asyncProperty(edits, async (changes) => {
      const damaged = changes.reduce((before, [place, length, splinter]) => {
        const at = place % (before.length + 1);
        return before.slice(0, at) + splinter + before.slice(at + length);
      }, text);
      await expectOrderlyEnd(damaged, options);
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });

  // A pattern that backtracks would take minutes over such a run, and so time out.
  test("ends in order with a long run of one character", async () => {
    const property = fc.asyncProperty(
      fc.nat(text.length),
      fc.constantFrom(..." 1a-.,\"'[_\\".split("")),
      (at, character) => {
        return expectOrderlyEnd(text.slice(0, at) + character.repeat(200_000) + text.slice(at), options);
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 15 });
  });
});

const ODD_VALUES = [null, -1, 1e300, 2 ** 32 - 1, "", "x", true, [], [null], {}, { set: true, number: "x" }];

// Edits to the text mostly break the syntax. These leave valid JSON, so that they reach the reader itself.
test.each(FILES.filter(([, text]) => parseJson(text).ok))(
  "%s ends in order with any value replaced",
  async (_, text) => {
    const property = fc.asyncProperty(fc.nat(), fc.constantFrom(...ODD_VALUES), async (place, odd) => {
      let values = 0;
      JSON.parse(text, (_name, value) => (++values, value));
      let left = place % values;
      await expectOrderlyEnd(JSON.stringify(JSON.parse(text, (_name, value) => (left-- === 0 ? odd : value))));
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  },
);

test("random bytes end in order, packed or not", async () => {
  const property = fc.asyncProperty(fc.uint8Array({ maxLength: 200 }), fc.nat(60), async (bytes, cut) => {
    await expectOrderlyEnd(bytes);
    await expectOrderlyEnd(Buffer.concat([gzipSync(samples.SWF).subarray(0, cut), bytes]));
  });
  await fc.assert(property, { seed: 4, numRuns: 100 });
});
