import type { SucceededEvent, TaskSpec } from "@runcast/contract";
import { clustered, type Learner, learnerNamed } from "@runcast/learners";
import type { Estimate } from "../calibration/estimate.ts";
import { type Calibration, calibrate } from "../calibration/scores.ts";
import { chooseOffset, toLog } from "../numbers/log-scale.ts";
import type { ModelSettings } from "../settings.ts";
import { type FitJob, heldOutRae, summaryOf } from "./job.ts";
import type { Answer, ModelSummary, TaskModel } from "./task-model.ts";
import { crossPredict, fitTwoStage, type SavedTwoStage, TwoStage } from "./two-stage.ts";

type Method = NonNullable<ModelSettings["twoStage"]>;

interface Errors {
  offset: number;
  calibration: Calibration;
}

interface PinnedParts<T = TwoStage> {
  summary: ModelSummary;
  method: Method;
  twoStage: T;
  seconds: Errors;
  peakMemoryBytes?: Errors;
}

export type SavedPinnedModel = PinnedParts<SavedTwoStage> & { kind: "two-stage" };

/** The published two-stage method as it stands, with intervals from its cross-validated errors. */
export class PinnedModel implements TaskModel {
  readonly summary: ModelSummary;
  readonly #parts: PinnedParts;

  constructor(parts: PinnedParts) {
    this.summary = parts.summary;
    this.#parts = parts;
  }

  static load(saved: SavedPinnedModel): PinnedModel {
    const { stage1, stage2 } = saved.method;
    const twoStage = TwoStage.load(saved.twoStage, learnerOf(stage1, saved.method), learnerOf(stage2, saved.method));
    return new PinnedModel({ ...saved, twoStage });
  }

  save(): SavedPinnedModel {
    return { ...this.#parts, kind: "two-stage", twoStage: this.#parts.twoStage.save() };
  }

  answer(spec: TaskSpec): Answer {
    const { twoStage, seconds, peakMemoryBytes } = this.#parts;
    return {
      seconds: around(twoStage.predict(spec), seconds),
      usageMedians: () => twoStage.predictUsage(spec),
      peakMemoryBytes: () =>
        peakMemoryBytes && around(twoStage.predictUsage(spec).peakMemoryBytes ?? 0, peakMemoryBytes),
    };
  }
}

export function fitPinnedModel(job: FitJob, method: Method): PinnedModel {
  const { seed } = job;
  const runs = job.runs.map(({ event }) => event);
  const stage2 = (preRuntimeColumns: number) => learnerOf(method.stage2, method, preRuntimeColumns);
  const fit = (some: readonly SucceededEvent[]) =>
    fitTwoStage(some, { stage1: learnerOf(method.stage1, method), stage2, seed });
  const memoryPairs: [actual: number, predicted: number][] = [];
  const heldOut = crossPredict(runs.length, (rows) => {
    const twoStage = fit(rows.map((row) => runs[row]!));
    return (row) => {
      const run = runs[row]!;
      const [actual, predicted] = [run.usage?.peakMemoryBytes, twoStage.predictUsage(run).peakMemoryBytes];
      if (actual !== undefined && predicted !== undefined) memoryPairs.push([actual, predicted]);
      return Math.max(0, twoStage.predict(run));
    };
  });
  const validationRae = heldOutRae(job, (_, row) => heldOut[row]!);
  const contest = [{ learner: "two-stage", rae: validationRae, share: 1 }];
  return new PinnedModel({
    summary: { ...summaryOf(job), learner: "two-stage", validationRae, contest },
    method,
    twoStage: fit(runs),
    seconds: errorsOf(runs.map((run, row) => [run.durationSeconds, heldOut[row]!])),
    peakMemoryBytes: memoryPairs.length > 0 ? errorsOf(memoryPairs) : undefined,
  });
}

function learnerOf(name: string, { clustering }: Method, clusterColumns?: number): Learner {
  return clustering ? clustered(learnerNamed(name), clustering, { clusterColumns }) : learnerNamed(name);
}

function errorsOf(pairs: readonly [actual: number, predicted: number][]): Errors {
  const offset = chooseOffset(new Float64Array(pairs.map(([actual]) => actual)));
  return {
    offset,
    calibration: calibrate(pairs.map(([actual, predicted]) => toLog(actual, offset) - toLog(predicted, offset))),
  };
}

function around(value: number, { offset, calibration }: Errors): Estimate {
  return { offset, centre: toLog(Math.max(0, value || 0), offset), below: 1, above: 1, calibration, doubt: 0 };
}
