// Switches each of the model's mechanisms off in turn, and prints what that does to some histories and to the tests
// with known answers. A mechanism stays if it gains two points of RAE on two real traces, or if a known answer needs it.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { eventSchema, isSucceeded, type TaskEvent, taskKey } from "@runcast/contract";
import { replay } from "@runcast/evaluation";
import { groupBy, hashText, mean, PARAMETERS, type Parameters, Predictor, relativeAbsoluteError } from "@runcast/model";
import Table from "cli-table3";

/** To try a new idea, give it a parameter that switches it off, and a line here. */
const MECHANISMS: Record<string, Partial<Parameters>> = {
  upstream: { withoutContext: ["upstream"] },
  "like-runs": { withoutContext: ["repeats", "recent"] },
  slowness: { withoutContext: ["slowness"] },
  pieces: { withoutContext: ["pieces"] },
  machines: { withoutContext: ["machines"] },
  "lower-bounds": { withoutContext: ["running"] },
  forests: { remainderTrees: 0 },
  "second-forest": { plainTrees: 0 },
  "same-work": { sameWork: 0 },
  distrust: { distrust: 0, unfamiliarDeviation: 0 },
  level: { level: 0 },
  changes: { jumps: 0 },
};

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string" }, "known-answers": { type: "boolean" } },
});
const names = values.only?.split(",") ?? ["none", ...Object.keys(MECHANISMS)];
const unknown = names.find((name) => name !== "none" && !(name in MECHANISMS));
if (unknown !== undefined || (files.length === 0 && !values["known-answers"])) {
  console.error(`Usage: npm run ablate -- [--only NAME,...] [--known-answers] EVENTS.jsonl...`);
  console.error(`NAME is none, or one of: ${Object.keys(MECHANISMS).join(", ")}`);
  process.exit(2);
}

/** A history with timestamps is replayed. Of any other, a fixed fifth is hidden and predicted. */
function raeOf(events: TaskEvent[], parameters: Parameters): number {
  if (events.some(({ finishedAt, startedAt }) => finishedAt ?? startedAt))
    return replay(events, { settings: { parameters } }).overall.rae.runcast ?? NaN;
  const isHidden = ({ id }: TaskEvent) => hashText(id) % 5 === 0;
  const predictor = Predictor.fromHistory(
    events.filter((event) => !isHidden(event)),
    { parameters },
  );
  const raes = [...groupBy(events.filter(isSucceeded).filter(isHidden), taskKey).values()].flatMap((runs) => {
    const predicted = runs.map(
      ({ workflow, task, machine, inputs }) => predictor.predict({ workflow, task, machine, inputs }).seconds ?? 0,
    );
    return (
      relativeAbsoluteError(
        runs.map(({ durationSeconds }) => durationSeconds),
        predicted,
      ) ?? []
    );
  });
  return mean(raes);
}

function failedKnownAnswers(change: Partial<Parameters> = {}): number {
  const env = { ...process.env, RUNCAST_TEST_PARAMETERS: JSON.stringify(change) };
  const { stdout } = spawnSync("npx", ["vitest", "run", "--project=slow", "--reporter=json", "model", "drift"], {
    env,
    encoding: "utf8",
  });
  return (JSON.parse(stdout) as { numFailedTests: number }).numFailedTests;
}

const histories = files.map((file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => eventSchema.parse(JSON.parse(line))),
);
const head = [
  "Switched off",
  ...files.map((file) => basename(file, ".jsonl")),
  ...(values["known-answers"] ? ["Failed tests"] : []),
];
const table = new Table({ head, style: { head: [], border: [], compact: true } });
for (const name of names) {
  console.error(name);
  const raes = histories.map((events) => (100 * raeOf(events, { ...PARAMETERS, ...MECHANISMS[name] })).toFixed(1));
  table.push([name, ...raes, ...(values["known-answers"] ? [failedKnownAnswers(MECHANISMS[name])] : [])]);
}
console.log(table.toString());
