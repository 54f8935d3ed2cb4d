// `runcast replay` beside the same command of the last release, which is built from this repository's history.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { median } from "@runcast/model";
import { cachedFolder } from "../../infra/local/cache.ts";
import { RUNCAST, temporaryFolder } from "../support/system.ts";
import { judge, printTable } from "./support/report.ts";
import { batchesOf } from "./support/workload.ts";

const RELEASE = "431066c";
const ROUNDS = 3;
/** As many task types and runs as a few runs of a large pipeline have. */
const LOAD = { types: 30, runsPerType: 120 };

const { values: flags } = parseArgs({ options: { history: { type: "string" }, release: { type: "string" } } });

/** Gives the folder of a built copy. */
function builtRelease(): string {
  return cachedFolder("release", RELEASE, (folder) => {
    execFileSync("tar", ["-x", "-C", folder], {
      input: execFileSync("git", ["archive", RELEASE], { maxBuffer: 2 ** 28 }),
    });
    execFileSync("npm", ["run", "build"], { cwd: folder, stdio: ["ignore", 2, 2] });
  });
}

function secondsOf(command: string, history: string): number {
  const startedAtMs = performance.now();
  execFileSync(process.execPath, [command, "replay", history, "--json"], { maxBuffer: 2 ** 28, stdio: "pipe" });
  return (performance.now() - startedAtMs) / 1000;
}

const released = join(flags.release ?? builtRelease(), "dist/runcast.js");
const folder = temporaryFolder();
try {
  const history = flags.history ?? join(folder, "history.jsonl");
  if (!flags.history)
    writeFileSync(
      history,
      [...batchesOf(LOAD)]
        .flat()
        .map((event) => JSON.stringify(event))
        .join("\n"),
    );
  // In turns, so that whatever else the machine does weighs on both.
  const rounds = Array.from({ length: ROUNDS }, () =>
    [released, RUNCAST].map((command) => secondsOf(command, history)),
  );
  const [theirs, ours] = [0, 1].map((side) => median(rounds.map((round) => round[side]!))) as [number, number];
  printTable(
    ["replay", "seconds"],
    [
      [`commit ${RELEASE}`, theirs.toFixed(1)],
      ["this one", ours.toFixed(1)],
    ],
  );
  judge([{ what: `% of the time of ${RELEASE}`, value: (100 * ours) / theirs, atMost: 50 }]);
} finally {
  rmSync(folder, { recursive: true });
}
