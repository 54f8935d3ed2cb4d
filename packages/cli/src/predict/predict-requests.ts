import { type Prediction, type PredictionRequest, parseRequest } from "@runcast/contract";
import { applyNaming, isObject, parseNamingRules, readJsonLines } from "@runcast/importers";
import { Predictor } from "@runcast/model";
import { connect } from "../connection.ts";
import { type DatasetOptions, datasetInputs } from "../dataset-options.ts";
import { loadHistory } from "../history-options.ts";
import { type ModelOptions, modelSettingsOf } from "../model-options.ts";
import { namingRulesOf } from "../naming-options.ts";
import { type TaskOptions, taskRequest, withTaskOptions } from "../planning/arguments.ts";

const BATCH_REQUESTS = 1_000;

export interface PredictCommandOptions extends TaskOptions, ModelOptions, DatasetOptions {
  requests?: string;
}

type Ask = (requests: PredictionRequest[]) => Promise<Prediction[]> | Prediction[];

export async function predictRequests(argument: string | undefined, options: PredictCommandOptions): Promise<void> {
  if (argument !== undefined && options.requests !== undefined)
    throw new Error("give a request or --requests, not both");
  const written =
    argument === undefined ? await readRequests(options) : [checked(taskRequest(argument, options), "the request")];
  const naming = parseNamingRules(await namingRulesOf(options));
  const given = written.map((request) => applyNaming(request, naming) ?? request);
  const extracted = options.dataset === undefined ? undefined : await datasetInputs(options);
  const requests = extracted ? given.map((each) => ({ ...each, inputs: { ...extracted, ...each.inputs } })) : given;
  const ask = await askerFor(options);
  for (let at = 0; at < requests.length; at += BATCH_REQUESTS) {
    const predictions = await ask(requests.slice(at, at + BATCH_REQUESTS));
    console.log(predictions.map((prediction) => JSON.stringify(prediction)).join("\n"));
    if (argument !== undefined && predictions[0]?.basis === "none") {
      const where = options.history ? "`runcast replay` lists the history's" : "`runcast status` lists the";
      console.error(`No run of this task type has succeeded. ${where} task types and their workflows.`);
    }
  }
}

async function askerFor(options: PredictCommandOptions): Promise<Ask> {
  if (!options.history) {
    const client = connect(options);
    return (requests) => client.predictMany(requests);
  }
  const settings = await modelSettingsOf(options);
  const predictor = Predictor.fromHistory(await loadHistory(options.history, options), settings);
  return (requests) => requests.map((request) => predictor.predict(request));
}

/** Every line is checked before any work is done, so that output lines always match request lines. */
async function readRequests(options: PredictCommandOptions): Promise<PredictionRequest[]> {
  const path = options.requests ?? "-";
  if (path === "-" && (process.stdin.isTTY || options.history?.includes("-"))) {
    throw new Error("no request: name a task before the options, or give --requests FILE");
  }
  const requests: PredictionRequest[] = [];
  for await (const record of readJsonLines(path)) {
    const where = `${path === "-" ? "standard input" : path}, line ${record.line}`;
    if (!record.ok) throw new Error(`${where}: ${record.reason}`);
    requests.push(checked(isObject(record.value) ? withTaskOptions(record.value, options) : record.value, where));
  }
  return requests;
}

function checked(value: unknown, where: string): PredictionRequest {
  const parsed = parseRequest(value);
  if (!parsed.ok) throw new Error(`${where}: ${parsed.reason}`);
  return parsed.value;
}
