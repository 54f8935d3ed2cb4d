import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const FOLDER = "test/bench";
const SUFFIX = ".bench.ts";

const known = readdirSync(FOLDER)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const [chosen, ...flags] = process.argv.slice(2);
if (chosen !== undefined && !known.includes(chosen)) {
  console.error(`Usage: npm run bench [-- NAME [FLAGS]]\nNAME is one of: ${known.join(", ")}`);
  process.exit(2);
}

// One at a time, each in its own process, so that none disturbs another's timings.
const failed = (chosen === undefined ? known : [chosen]).filter((name) => {
  console.log(`\n== ${name}`);
  const args = ["--import", "tsx", join(FOLDER, name + SUFFIX), ...flags];
  return spawnSync(process.execPath, args, { stdio: "inherit" }).status !== 0;
});
if (failed.length > 0) {
  console.error(`\nFailed or missed a target: ${failed.join(", ")}`);
  process.exitCode = 1;
}
