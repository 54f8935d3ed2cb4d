import { type SucceededEvent, type TaskSpec, USAGE_FIELDS, type Usage, type UsageField } from "@runcast/contract";
import { type Learner, pick, pickRows, type Regressor, type Table } from "@runcast/learners";
import { type Column, extendRow, FeatureEncoder, tableRow, withNumberColumns } from "../features/encoder.ts";
import { preRuntimeFeatures, workHash } from "../features/features.ts";
import { groupBy } from "../numbers/collections.ts";
import { sum } from "../numbers/statistics.ts";

const FOLDS = 5;

export interface TwoStageOptions {
  stage1: Learner;
  /** A function is told how many leading columns are pre-runtime, which clustering needs. */
  stage2: Learner | ((preRuntimeColumns: number) => Learner);
  seed: number;
  /** The runtime parameters to use: by default all that the runs carry. None gives the single-stage method. */
  usageFields?: readonly UsageField[];
  /** Stage 2 learns from stage 1's held-out outputs, as it will see them in use, or from the measurements. */
  stage2Training?: "predicted" | "measured";
}

interface RuntimeParameter {
  field: UsageField;
  regressor: Regressor;
  /** Mean of the earlier runs, by input and machine. */
  known: Map<number, number>;
}

export interface SavedTwoStage {
  columns: readonly Column[];
  parameters: { field: UsageField; regressor: Uint8Array; known: [number, number][] }[];
  duration: Uint8Array;
}

/** Pham et al.'s Algorithm 1: runtime parameters from history or from stage 1, then the duration from stage 2. */
export class TwoStage {
  readonly #encoder: FeatureEncoder;
  readonly #parameters: RuntimeParameter[];
  readonly #duration: Regressor;

  constructor(encoder: FeatureEncoder, parameters: RuntimeParameter[], duration: Regressor) {
    this.#encoder = encoder;
    this.#parameters = parameters;
    this.#duration = duration;
  }

  static load(saved: SavedTwoStage, stage1: Learner, stage2: Learner): TwoStage {
    const parameters = saved.parameters.map(({ field, regressor, known }) => ({
      field,
      regressor: stage1.load(regressor),
      known: new Map(known),
    }));
    return new TwoStage(new FeatureEncoder(saved.columns), parameters, stage2.load(saved.duration));
  }

  save(): SavedTwoStage {
    return {
      columns: this.#encoder.columns,
      parameters: this.#parameters.map(({ field, regressor, known }) => ({
        field,
        regressor: regressor.save(),
        known: [...known],
      })),
      duration: this.#duration.save(),
    };
  }

  predictUsage(spec: TaskSpec): Usage {
    const row = this.#encoder.row(preRuntimeFeatures(spec));
    const work = workOnMachine(spec);
    const usage: Usage = {};
    for (const { field, regressor, known } of this.#parameters) {
      usage[field] = known.get(work) ?? Math.max(0, regressor.predict(row));
    }
    return usage;
  }

  /** `measuredUsage` is the run's own, which no scheduler has: it is for studies alone. */
  predict(spec: TaskSpec, measuredUsage?: Usage): number {
    const usage = { ...this.predictUsage(spec), ...measuredUsage };
    const runtime = this.#parameters.map(({ field }) => usage[field] ?? Number.NaN);
    return this.#duration.predict(extendRow(this.#encoder.row(preRuntimeFeatures(spec)), runtime));
  }
}

export function fitTwoStage(runs: readonly SucceededEvent[], options: TwoStageOptions): TwoStage {
  const { stage1, stage2, seed, usageFields = USAGE_FIELDS, stage2Training = "predicted" } = options;
  const features = runs.map(preRuntimeFeatures);
  const encoder = FeatureEncoder.fit(features);
  const table = encoder.table(features);
  const works = runs.map(workOnMachine);
  const parameters: RuntimeParameter[] = [];
  const runtimeColumns: Float64Array[] = [];

  for (const field of usageFields) {
    const column = new Float64Array(runs.map(({ usage }) => usage?.[field] ?? Number.NaN));
    const measured = [...column.keys()].filter((index) => !Number.isNaN(column[index]));
    if (measured.length === 0) continue;
    const measuredTable = pickRows(table, measured);
    const values = pick(column, measured);
    const regressor = stage1.fit(measuredTable, values, { seed });
    const repeats = groupBy(measured, (index) => works[index]!);
    const known = new Map([...repeats].map(([work, rows]) => [work, sum(pick(column, rows)) / rows.length]));
    parameters.push({ field, regressor, known });
    if (stage2Training === "measured") {
      runtimeColumns.push(column);
      continue;
    }
    const heldOut = regressor.outOfBag ?? outOfFold(stage1, measuredTable, values, seed);
    const served = column.map((value, index) =>
      Number.isNaN(value) ? (known.get(works[index]!) ?? regressor.predict(tableRow(table, index))) : Number.NaN,
    );
    measured.forEach((index, position) => {
      const count = repeats.get(works[index]!)!.length;
      const meanOfOthers = (known.get(works[index]!)! * count - column[index]!) / (count - 1);
      served[index] = count > 1 ? meanOfOthers : Math.max(0, heldOut[position]!);
    });
    runtimeColumns.push(served);
  }

  const learner = typeof stage2 === "function" ? stage2(table.columns.length) : stage2;
  const durations = new Float64Array(runs.map((run) => run.durationSeconds));
  return new TwoStage(encoder, parameters, learner.fit(withNumberColumns(table, runtimeColumns), durations, { seed }));
}

/** Calls `fit` once per fold with the other rows' indices, and has its result predict the fold's rows. */
export function crossPredict(rowCount: number, fit: (rows: number[]) => (row: number) => number): Float64Array {
  const predictions = new Float64Array(rowCount).fill(Number.NaN);
  for (let fold = 0; rowCount > 1 && fold < Math.min(FOLDS, rowCount); fold++) {
    const predict = fit([...predictions.keys()].filter((index) => index % FOLDS !== fold));
    for (let index = fold; index < rowCount; index += FOLDS) predictions[index] = predict(index);
  }
  return predictions;
}

function outOfFold(learner: Learner, table: Table, values: Float64Array, seed: number): Float64Array {
  return crossPredict(table.rowCount, (rows) => {
    const regressor = learner.fit(pickRows(table, rows), pick(values, rows), { seed });
    return (index) => regressor.predict(tableRow(table, index));
  });
}

/** The paper knows no subjects. */
function workOnMachine({ version, machine, inputs }: TaskSpec): number {
  return workHash({ version, machine, inputs });
}
