import Table from "cli-table3";
import { Command, Option } from "commander";
import { checkForecasts } from "./check-forecasts.ts";
import { compareLimits } from "./compare-limits.ts";
import { compareMakespans } from "./compare-makespans.ts";
import { madeUpHistory } from "./made-up-history.ts";
import { inBatches, readHistory, withSystem } from "./system.ts";
import { FOLDS, requestFor, splitHistory } from "./workload.ts";

const folds = Array.from({ length: FOLDS }, (_, fold) => String(fold + 1));
const program = new Command("npm run example:scheduler --")
  .description("place hidden samples on mixed machines, with Runcast's predictions and without")
  .argument("[history...]", "runs of the same samples on several machine types (default: made-up ones)")
  .option("--sample-input <name>", "the input that tells samples apart, where runs have no subject")
  .addOption(new Option("--fold <number>", "which fifth of the samples to hide").choices(folds).default("1"))
  .parse();
const { sampleInput, fold } = program.opts<{ sampleInput?: string; fold: string }>();

const percent = (ratio: number) => (Number.isFinite(ratio) ? `${(100 * ratio).toFixed(1)}%` : "-");

function print(title: string, head: string[], rows: (string | number)[][]): void {
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  table.push(...rows);
  console.log(`${title}\n${table.toString()}`);
}

try {
  const history = program.args.length > 0 ? readHistory(program.args) : madeUpHistory();
  const workload = splitHistory(history, sampleInput, Number(fold) - 1);
  console.error(`Learning ${workload.seen.length} runs, with ${workload.hidden.length} hidden`);
  const requests = workload.hidden.map(requestFor);
  const { predictions, advice, forecasts } = await withSystem(workload.seen, async (client) => ({
    predictions: await inBatches(requests, (batch) => client.predictMany(batch)),
    advice: await inBatches(requests, (batch) => client.callMany("limits", batch)),
    forecasts: await checkForecasts(workload, client),
  }));

  print(
    "Makespan in seconds, by what the scheduler knew",
    ["workflow", "jobs", "task means", "task+machine means", "Runcast", "perfect", "gap closed"],
    compareMakespans(workload, predictions).map(({ workflow, jobs, taskMeans, machineMeans, runcast, perfect }) => [
      workflow,
      jobs,
      ...[taskMeans, machineMeans, runcast, perfect].map(Math.round),
      percent((taskMeans - runcast) / (taskMeans - perfect)),
    ]),
  );
  print(
    "Limits at 1% risk, against the largest seen plus 20%",
    ["resource", "runs", "exceeded", "exceeded by the rule", "less reserved than the rule"],
    compareLimits(workload, advice).map(({ resource, runs, exceeded, exceededByRule, reserved, reservedByRule }) => [
      resource,
      runs,
      ...[exceeded, exceededByRule].map((count) => `${count} (${percent(count / runs)})`),
      percent(1 - reserved / reservedByRule),
    ]),
  );
  print(
    "True time of a sample's tasks on one machine, against its forecast",
    ["below p05", "within", "above p95"],
    [[forecasts.below, forecasts.within, forecasts.above]],
  );
} catch (error) {
  program.error((error as Error).message);
}
