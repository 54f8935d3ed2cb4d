import type { WaitScore } from "@runcast/contract";
import { QuantileForest } from "@runcast/learners";
import { clamp, type Distribution } from "@runcast/model";
import { fromLog, type Surroundings, toLog } from "./columns.ts";

const FORMAT = 1;

const logit = (level: number) => Math.log(level / (1 - level));
const LEVELS = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99];
const LOGITS = LEVELS.map(logit);

/** The rule's p95 is this many times its median. */
export const RULE_SPREAD = 20;
/** A jam is a wait this many times longer than any that the model learned from. */
const JAM_FACTOR = 3;

/** All of a model but its forest. */
export interface ModelFacts {
  /** The cluster's latest start when it was fitted, and how many starts it learned from. */
  throughMs: number;
  starts: number;
  /** A partition's place here is its code in the forest. */
  partitions: { name: string; longestWaitSeconds: number; score?: WaitScore }[];
  /** What calibration adds to the logarithm of the forest's p95. */
  widening: number;
}

/** One cluster's quantile forest over the time that a job has left to wait. */
export class WaitModel {
  readonly facts: ModelFacts;
  readonly #forest: QuantileForest;

  constructor(facts: ModelFacts, forest: QuantileForest) {
    this.facts = facts;
    this.#forest = forest;
  }

  /** A line of JSON, and then the forest's own form. */
  save(): Buffer {
    return Buffer.concat([Buffer.from(`${JSON.stringify({ format: FORMAT, ...this.facts })}\n`), this.#forest.save()]);
  }

  static load(bytes: Buffer): WaitModel {
    const lineEnd = bytes.indexOf("\n");
    const { format, ...facts } = JSON.parse(bytes.toString("utf8", 0, lineEnd)) as ModelFacts & { format: number };
    if (format !== FORMAT) throw new Error(`The wait model has format ${format}, and this release reads ${FORMAT}`);
    return new WaitModel(facts, QuantileForest.load(bytes.subarray(lineEnd + 1)));
  }

  /** A forest answers only with waits that it has seen. So it declines a new partition, and a jam. */
  predict(around: Surroundings): Distribution | undefined {
    const { partitions, widening } = this.facts;
    const code = partitions.findIndex(({ name }) => name === around.job.partition);
    if (code < 0 || ruleLogWait(around) > toLog(partitions[code]!.longestWaitSeconds) + Math.log(JAM_FACTOR))
      return undefined;
    const logs = new Float64Array(LEVELS.length);
    this.#forest.quantiles(around.row(code), LEVELS, logs);
    return through(logs.map((log, at) => log + (widening * Math.max(0, LOGITS[at]!)) / logit(0.95)));
  }
}

/** Where no model answers: as long as like jobs have lately waited, or have been waiting. */
export function byRule(around: Surroundings): Distribution {
  const centre = ruleLogWait(around);
  return through(LOGITS.map((each) => centre + (Math.log(RULE_SPREAD) * each) / logit(0.95)));
}

function ruleLogWait({ sameShape, similarSize, partition, ageSeconds }: Surroundings): number {
  const lately = [sameShape, similarSize, partition].find(({ starts }) => starts.length > 0)?.meanLogWait ?? 0;
  return Math.max(lately, toLog(Math.max(ageSeconds, similarSize.blockedSeconds)));
}

/** The distribution with these logarithms at `LEVELS`, and straight lines between them. */
function through(logs: ArrayLike<number>): Distribution {
  return {
    quantile(level) {
      const position = logit(clamp(level, LEVELS[0]!, LEVELS.at(-1)!));
      const above = Math.max(
        1,
        LOGITS.findIndex((each) => each >= position),
      );
      const share = (position - LOGITS[above - 1]!) / (LOGITS[above]! - LOGITS[above - 1]!);
      return Math.round(10 * fromLog(logs[above - 1]! + share * (logs[above]! - logs[above - 1]!))) / 10;
    },
  };
}
