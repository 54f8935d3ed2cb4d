// Miu and Missier's case study: how well do a data set's features predict the time that C4.5 takes to learn it?
// usage: npm run example:j48 [-- [DATASET] [--runs N]]
import { openSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { mavenClassPath } from "../../infra/local/maven.ts";
import { enterOutputFolder, runcast } from "../example.ts";
import { generatedDataset } from "./dataset.ts";

const COMPLEXITY = "pnum*N*log(N) + pcat*N*log(N) + pnum*N^2 + pcat*N^2";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "120" } },
});
// npm runs scripts from the project's root, wherever the user is.
const ownDataset = positionals[0] && resolve(process.env.INIT_CWD ?? ".", positionals[0]);
const dataset = ownDataset ?? "generated.arff";

process.env.CLASSPATH = mavenClassPath("weka", ["nz.ac.waikato.cms.weka:weka-stable:3.8.6"]);
enterOutputFolder(import.meta.url);
process.env.WEKA_HOME = resolve("weka");
if (!ownDataset) writeFileSync(dataset, generatedDataset());

// One collector thread and one compiler make Java quicker to start, and steadier.
const java = "java -XX:+UseSerialGC -XX:TieredStopAtLevel=1";
// Weka exits with 0 even when it fails, so its output decides.
const j48 = ["sh", "-c", `${java} weka.classifiers.trees.J48 -t "$0" -no-cv -v | grep "Size of the tree"`, "{}"];
runcast(["build-history", dataset, "--task", "j48", "--runs", values.runs, "--max-rows", "30000", "--", ...j48], {
  output: openSync("history.jsonl", "w"),
});
runcast(["predictability", "history.jsonl", "--dataset", dataset, "--complexity", COMPLEXITY]);
runcast(["predict", "j48", "--dataset", dataset, "--history", "history.jsonl"]);
