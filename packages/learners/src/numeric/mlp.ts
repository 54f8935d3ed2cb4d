import type { Numbers } from "../binary.ts";
import type { Learner } from "../learner.ts";
import { permutation, type Random } from "../random.ts";
import { checkCount, checkRange } from "../training-data.ts";
import { type Examples, type NumericModel, numericLearner, pickExamples } from "./numeric-learner.ts";

export interface MlpSettings {
  /** By default half of (features + 1). */
  hiddenUnits?: number;
  /** 0.3 by default. */
  learningRate?: number;
  /** 0.2 by default. */
  momentum?: number;
  /** 500 by default. */
  epochs?: number;
}

const INITIAL_WEIGHT = 0.05;
/** Targets span −1..1, so no prediction within their range has a greater squared error. */
const DIVERGED_ERROR = 4;

/** One hidden layer of sigmoid units, trained row by row with momentum, as in Weka's MultilayerPerceptron. */
export function mlpLearner({
  hiddenUnits,
  learningRate = 0.3,
  momentum = 0.2,
  epochs = 500,
}: MlpSettings = {}): Learner {
  checkCount("hiddenUnits", hiddenUnits ?? 1);
  checkCount("epochs", epochs);
  checkRange("learningRate", learningRate, 1e-9, 1);
  checkRange("momentum", momentum, 0, 0.999);
  return numericLearner({
    format: { name: "mlp", version: 1 },
    labels: "one-hot",
    fit(examples, random) {
      const shuffled = pickExamples(examples, permutation(examples.rows.length, random));
      const units = hiddenUnits ?? Math.floor((examples.width + 1) / 2);
      // Like Weka, start again at half the rate when the weights run away.
      for (let rate = learningRate; ; rate /= 2) {
        const network = new Network(
          randomWeights(units * (examples.width + 1), random),
          randomWeights(units + 1, random),
        );
        const trained = network.train(shuffled, rate, momentum, epochs);
        if (trained) return trained;
      }
    },
    read(saved, width) {
      const output = saved.finiteFloats();
      return new Network(saved.finiteFloats((output.length - 1) * (width + 1)), output);
    },
  });
}

function randomWeights(count: number, random: Random): Float64Array {
  return new Float64Array(count).map(() => (2 * random() - 1) * INITIAL_WEIGHT);
}

/** Works on −1..1. Each layer's inputs end in a constant 1, whose weight is the bias. */
class Network implements NumericModel {
  /** Unit by unit, one weight per input. */
  readonly #hiddenWeights: Float64Array;
  readonly #outputWeights: Float64Array;
  readonly #activations: Float64Array;

  constructor(hiddenWeights: Float64Array, outputWeights: Float64Array) {
    this.#hiddenWeights = hiddenWeights;
    this.#outputWeights = outputWeights;
    this.#activations = new Float64Array(outputWeights.length).fill(1);
  }

  predict(features: Float64Array): number {
    return (this.#forward(toInputs(features)) + 1) / 2;
  }

  lists(): Numbers[] {
    return [this.#outputWeights, this.#hiddenWeights];
  }

  /**
   * Returns the network averaged over the last epoch, or nothing if it diverged. At a high rate the final weights
   * mostly reflect the last few rows.
   */
  train({ rows, targets, weights }: Examples, rate: number, momentum: number, epochs: number): Network | undefined {
    const inputs = rows.map(toInputs);
    const hiddenWeights = this.#hiddenWeights;
    const outputWeights = this.#outputWeights;
    const activations = this.#activations;
    const [hiddenSteps, hiddenMeans] = [zerosLike(hiddenWeights), zerosLike(hiddenWeights)];
    const [outputSteps, outputMeans] = [zerosLike(outputWeights), zerosLike(outputWeights)];
    for (let epoch = 1; epoch <= epochs; epoch++) {
      let squaredError = 0;
      for (let row = 0; row < inputs.length; row++) {
        const input = inputs[row]!;
        const error = 2 * targets[row]! - 1 - this.#forward(input);
        const push = rate * weights[row]! * error;
        squaredError += weights[row]! * error * error;
        for (let unit = 0; unit < activations.length - 1; unit++) {
          const slope = outputWeights[unit]! * activations[unit]! * (1 - activations[unit]!);
          step(hiddenWeights, hiddenSteps, unit * input.length, input, push * slope, momentum);
        }
        step(outputWeights, outputSteps, 0, activations, push, momentum);
        if (epoch < epochs) continue;
        addShare(hiddenMeans, hiddenWeights, 1 / inputs.length);
        addShare(outputMeans, outputWeights, 1 / inputs.length);
      }
      if (!(squaredError <= DIVERGED_ERROR * inputs.length)) return undefined;
    }
    return new Network(hiddenMeans, outputMeans);
  }

  #forward(input: Float64Array): number {
    const activations = this.#activations;
    for (let unit = 0; unit < activations.length - 1; unit++) {
      activations[unit] = 1 / (1 + Math.exp(-dot(this.#hiddenWeights, unit * input.length, input)));
    }
    return dot(this.#outputWeights, 0, activations);
  }
}

function toInputs(features: Float64Array): Float64Array {
  return new Float64Array(features.length + 1).map((_, i) => 2 * (features[i] ?? 1) - 1);
}

function dot(weights: Float64Array, start: number, input: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < input.length; i++) sum += weights[start + i]! * input[i]!;
  return sum;
}

function step(
  weights: Float64Array,
  steps: Float64Array,
  start: number,
  input: Float64Array,
  push: number,
  momentum: number,
): void {
  for (let i = 0; i < input.length; i++) {
    const change = push * input[i]! + momentum * steps[start + i]!;
    steps[start + i] = change;
    weights[start + i]! += change;
  }
}

function zerosLike(values: Float64Array): Float64Array {
  return new Float64Array(values.length);
}

function addShare(sums: Float64Array, values: Float64Array, share: number): void {
  for (let i = 0; i < sums.length; i++) sums[i]! += share * values[i]!;
}
