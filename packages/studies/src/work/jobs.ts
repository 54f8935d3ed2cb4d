import type { SucceededEvent, TaskSpec } from "@runcast/contract";
import { type ClusteringMethod, clustered, learnerNamed, linearLearner } from "@runcast/learners";
import { FeatureEncoder, type Features, fitTwoStage, Predictor, type TwoStageOptions } from "@runcast/model";
import { parametersOf } from "../parameters.ts";
import { type Term, termFeatures } from "../predictability/terms.ts";
import type { Split } from "../sampling.ts";
import { type LearnerChoice, learnerOf } from "./learners.ts";

/** What every thread is given once. Jobs name runs by their positions in it. */
export interface Material {
  runsByType: SucceededEvent[][];
  seed: number;
}

export interface Fold extends Split {
  type: number;
}

export interface PublishedMethod {
  learner: string;
  clustering?: ClusteringMethod;
  stage2Training?: TwoStageOptions["stage2Training"];
  /** False for the single-stage method. */
  withUsage: boolean;
}

export interface Regression extends LearnerChoice {
  /** Parameters by name. */
  features: string[];
  /** Complexity terms over those features. They are fitted by plain least squares, whatever the learner. */
  terms?: Term[];
}

/** Each job fits on a fold's training runs and predicts its test runs, in their order. */
export const JOBS = { published, defaultModel, regression, scrambled };

function published(material: Material, fold: Fold, method: PublishedMethod) {
  const { train, test } = runsOf(material, fold);
  const { clustering, stage2Training, withUsage } = method;
  const learner = (clusterColumns?: number) =>
    clustering ? clustered(learnerNamed(method.learner), clustering, { clusterColumns }) : learnerNamed(method.learner);
  const model = fitTwoStage(train, {
    stage1: learner(),
    stage2: learner,
    seed: material.seed,
    usageFields: withUsage ? undefined : [],
    stage2Training,
  });
  return {
    predicted: test.map((run) => model.predict(knownBefore(run))),
    measured: test.map((run) => model.predict(knownBefore(run), run.usage)),
  };
}

/** One model for all task types, since they share what they know about machines. */
function defaultModel(material: Material, folds: Fold[]): number[][] {
  const sides = folds.map((fold) => runsOf(material, fold));
  const predictor = Predictor.fromHistory(
    sides.flatMap(({ train }) =>
      train.map((run) => {
        const { id, status, durationSeconds, usage } = run;
        return { ...knownBefore(run), id, status, durationSeconds, usage };
      }),
    ),
  );
  return sides.map(({ test }) => test.map((run) => predictor.predict(knownBefore(run)).seconds ?? Number.NaN));
}

function regression(material: Material, fold: Fold, model: Regression): number[] {
  return runsOf(material, fold)
    .test.map(parametersOf)
    .map(fitRegression(material, fold, model));
}

/** Per feature, the predictions when its value is another run's. */
function scrambled(material: Material, fold: Fold, model: Regression): number[][] {
  const { train, test } = runsOf(material, fold);
  const predict = fitRegression(material, fold, model);
  const pairs = test.map((run, at) => [parametersOf(run), parametersOf(train[at % train.length]!)] as const);
  return model.features.map((feature) =>
    pairs.map(([own, other]) => {
      const [mixed, value] = [new Map(own), other.get(feature)];
      if (value === undefined) mixed.delete(feature);
      else mixed.set(feature, value);
      return predict(mixed);
    }),
  );
}

function fitRegression(material: Material, fold: Fold, model: Regression) {
  const { train } = runsOf(material, fold);
  const { terms } = model;
  const featuresOf = (parameters: Features) => (terms ? termFeatures(terms, parameters) : parameters);
  const rows = train.map(parametersOf).map(featuresOf);
  const wanted = new Set(terms?.map(({ text }) => text) ?? model.features);
  const encoder = FeatureEncoder.fit(rows.map((row) => new Map([...row].filter(([name]) => wanted.has(name)))));
  const seconds = new Float64Array(train.map((run) => run.durationSeconds));
  const learner = terms ? linearLearner({ selectAttributes: false }) : learnerOf(model);
  const regressor = learner.fit(encoder.table(rows), seconds, { seed: material.seed });
  return (parameters: Features) => regressor.predict(encoder.row(featuresOf(parameters)));
}

function runsOf({ runsByType }: Material, { type, train, test }: Fold) {
  const runs = runsByType[type]!;
  return { train: train.map((at) => runs[at]!), test: test.map((at) => runs[at]!) };
}

/** Folds ignore time, so lineage and timestamps go too: through them, later runs would be context for earlier ones. */
function knownBefore({ workflow, task, version, limits, machine, inputs }: SucceededEvent): TaskSpec {
  return { workflow, task, version, limits, machine, inputs };
}

export interface JobMessage {
  name: keyof typeof JOBS;
  args: unknown[];
}

export function perform(material: Material, { name, args }: JobMessage): unknown {
  return (JOBS[name] as (material: Material, ...args: unknown[]) => unknown)(material, ...args);
}
