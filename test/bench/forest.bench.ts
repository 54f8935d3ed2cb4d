import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { fitForest, seededRandom } from "@runcast/learners";
import { RandomForestRegression } from "ml-random-forest";
import { pythonEnvironment } from "../../infra/local/python.ts";
import { judge, printTable, type Target } from "./support/report.ts";

const TREES = 100;
const FEATURES = 8;
const REPEATS = 3;
const TEST_ROWS = 5000;

interface DataSet {
  rows: number[][];
  targets: number[];
}

interface Result {
  fitSeconds: number;
  predictSeconds: number;
  /** Per row, where all rows can be given in one call. */
  batchSeconds?: number;
  predictions: number[];
}

/** Friedman's first problem: five features that matter, three that do not, and noise. Every value is distinct. */
function dataSet(rowCount: number, seed: number): DataSet {
  const random = seededRandom(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const rows = Array.from({ length: rowCount }, () => Array.from({ length: FEATURES }, random));
  const targets = rows.map(
    ([a, b, c, d, e]) => 10 * Math.sin(Math.PI * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + normal(),
  );
  return { rows, targets };
}

/** CPU time, which other processes disturb less than they do the clock. It includes V8's helper threads. */
function leastCpuSeconds(work: () => unknown, repeats: number): number {
  const times = Array.from({ length: repeats }, () => {
    const started = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(started);
    return (user + system) / 1e6;
  });
  return Math.min(...times);
}

function runOurs({ rows, targets }: DataSet, test: DataSet): Result {
  const columns = rows[0].map((_, column) => Float64Array.from(rows, (row) => row[column]));
  const table = { rowCount: rows.length, columns, kinds: columns.map(() => "number" as const) };
  const testRows = test.rows.map((row) => Float64Array.from(row));
  let forest;
  let predictions;
  const fit = () => (forest = fitForest(table, Float64Array.from(targets), { trees: TREES, seed: 1 }));
  const predictEach = () => (predictions = testRows.map((row) => forest.predict(row)));
  const fitSeconds = leastCpuSeconds(fit, REPEATS);
  return { fitSeconds, predictSeconds: leastCpuSeconds(predictEach, REPEATS) / TEST_ROWS, predictions };
}

function runScikitLearn(pythonBin: string, training: DataSet, test: DataSet): Result {
  const script = fileURLToPath(new URL("scikit_learn_forest.py", import.meta.url));
  const output = execFileSync(join(pythonBin, "python"), [script], {
    input: JSON.stringify({ ...training, testRows: test.rows, trees: TREES, repeats: REPEATS }),
    env: { ...process.env, OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1" },
    encoding: "utf8",
  });
  return JSON.parse(output);
}

function runMlRandomForest({ rows, targets }: DataSet, test: DataSet): Result {
  const forest = new RandomForestRegression({ nEstimators: TREES, seed: 1, noOOB: true });
  let predictions;
  const predictEach = () => (predictions = test.rows.map((row) => forest.predict([row])[0]));
  const fitSeconds = leastCpuSeconds(() => forest.train(rows, targets), 1);
  return { fitSeconds, predictSeconds: leastCpuSeconds(predictEach, 1) / TEST_ROWS, predictions };
}

const { values: flags } = parseArgs({ options: { "skip-ml-random-forest": { type: "boolean" } } });
const pythonBin = pythonEnvironment("scikit-learn", ["scikit-learn==1.9.1"]);
const test = dataSet(TEST_ROWS, 0);
const meanError = ({ predictions }: Result) =>
  predictions.reduce((sum, predicted, row) => sum + Math.abs(predicted - test.targets[row]), 0) / TEST_ROWS;

const results: string[][] = [];
const targets: Target[] = [];

for (const rowCount of [2000, 16_000]) {
  const training = dataSet(rowCount, rowCount);
  const measure = (name: string, run: (training: DataSet, test: DataSet) => Result) => {
    console.error(`Timing ${name} on ${rowCount} rows`);
    const result = run(training, test);
    const { fitSeconds, predictSeconds, batchSeconds } = result;
    results.push([
      String(rowCount),
      name,
      fitSeconds.toFixed(3),
      (predictSeconds * 1e6).toFixed(1),
      batchSeconds ? (batchSeconds * 1e6).toFixed(1) : "",
      meanError(result).toFixed(4),
    ]);
    return result;
  };
  const check = (what: string, value: number, bound: { atLeast: number } | { atMost: number }) =>
    targets.push({ what: `${rowCount} rows: ${what}`, value, ...bound });
  const ours = measure("Runcast", runOurs);
  const peer = measure("scikit-learn", runScikitLearn.bind(null, pythonBin));
  check("training speed, to scikit-learn's", peer.fitSeconds / ours.fitSeconds, { atLeast: 1.5 });
  check("error, to scikit-learn's", meanError(ours) / meanError(peer), { atMost: 1.02 });
  check("prediction speed, to scikit-learn's", peer.predictSeconds / ours.predictSeconds, { atLeast: 30 });
  if (rowCount === 2000 && !flags["skip-ml-random-forest"]) {
    const { fitSeconds } = measure("ml-random-forest", runMlRandomForest);
    check("training speed, to ml-random-forest's", fitSeconds / ours.fitSeconds, { atLeast: 100 });
  }
}
printTable(["Rows", "Forest", "Training (s)", "One prediction (µs)", "Per row of a batch (µs)", "Mean error"], results);
judge(targets);
