// Records the demo's history anew, with `runcast run` around real programs. It takes about three minutes on an idle machine.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { seededRandom } from "@runcast/learners";
import { runStep } from "../local/programs.ts";
import { RUNCAST } from "../local/runcast.ts";
import { HISTORY_FILE, ROUNDS, SLOWDOWN, WORKFLOW } from "./history.ts";
import { undisturbed } from "./undisturbed.ts";

const SMALLEST_BYTES = 2e6;
const LARGEST_BYTES = 12e6;

const random = seededRandom(1);
const below = (limit: number) => Math.floor(random() * limit);

const LINE_MAKERS = {
  log: () => `10.0.${below(8)}.${below(256)} GET /items/${below(5_000)}?page=${below(20)} 200 ${below(90_000)}\n`,
  table: () => `${below(100_000)},${(random() * 100).toFixed(2)},${below(2) ? "yes" : "no"},${below(12)}\n`,
};

function inputText(kind: keyof typeof LINE_MAKERS): string {
  const bytes = SMALLEST_BYTES * (LARGEST_BYTES / SMALLEST_BYTES) ** random();
  let text = "";
  while (text.length < bytes) text += LINE_MAKERS[kind]();
  return text;
}

const folder = mkdtempSync(join(tmpdir(), "runcast-record-"));
const input = join(folder, "input");
const eventFile = join(folder, "event");
let history = "";
for (let round = 1; round <= ROUNDS; round++) {
  const kind = below(2) ? "log" : "table";
  writeFileSync(input, inputText(kind));
  const level = round < SLOWDOWN.fromRound ? SLOWDOWN.levelBefore : SLOWDOWN.levelAfter;
  const commands = {
    sort: ["sort", "--parallel=1", "--output", `${input}.sorted`, input],
    compress: ["gzip", `-${level}`, "--keep", "--force", input],
    checksum: ["sha512sum", input],
  };
  for (const [task, command] of Object.entries(commands)) {
    const names = [`--workflow=${WORKFLOW}`, `--task=${task}`, `--id=${round}/${task}`, `--run=${round}`];
    const inputs = [`--input-file=${input}`, `--input=kind=${kind}`];
    const args = [RUNCAST, "run", ...names, ...inputs, `--out=${eventFile}`, "--", ...command];
    await undisturbed(() => {
      rmSync(eventFile, { force: true });
      runStep(process.execPath, args);
    });
    history += readFileSync(eventFile, "utf8");
  }
  console.error(`round ${round} of ${ROUNDS}`);
}
writeFileSync(HISTORY_FILE, history);
rmSync(folder, { recursive: true });
