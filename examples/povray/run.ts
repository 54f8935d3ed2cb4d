// One of Pham et al.'s workloads: POV-Ray renders, measured by `runcast run` and then studied.
// usage: npm run example:povray [-- --runs N]
import { copyFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { seededRandom } from "@runcast/learners";
import { ensurePrograms } from "../../infra/local/programs.ts";
import { enterOutputFolder, runcast } from "../example.ts";

const { values } = parseArgs({ options: { runs: { type: "string", default: "80" } } });
const runs = Number(values.runs);

ensurePrograms("povray");
enterOutputFolder(import.meta.url);
copyFileSync(new URL("scene.pov", import.meta.url), "scene.pov");

const random = seededRandom(1);
const between = (least: number, most: number) => least + Math.floor(random() * (most - least + 1));

for (let run = 1; run <= runs; run++) {
  const inputs = {
    width: between(80, 480),
    height: between(60, 360),
    balls: between(1, 60),
    antialias: random() < 0.5,
  };
  const stated = Object.entries(inputs).map(([name, value]) => `--input=${name}=${value}`);
  const { width, height, balls, antialias } = inputs;
  const picture = [`+W${width}`, `+H${height}`, `Declare=Balls=${balls}`, antialias ? "+A0.3" : "-A"];
  // POV-Ray prints its banner whatever it is told.
  const povray = ["sh", "-c", 'exec povray "$@" 2>povray.log', "sh", "scene.pov", "+WT1", "-D", ...picture];
  console.error(`Render ${run} of ${runs}: ${picture.join(" ")}`);
  runcast(["run", "--task=render", ...stated, "--out=history.jsonl", "--", ...povray], { quiet: true });
}

runcast(["evaluate", "history.jsonl"]);
runcast([
  "predictability",
  "history.jsonl",
  "--define",
  "pixels=width*height",
  "--complexity",
  "pixels*balls*antialias",
]);
