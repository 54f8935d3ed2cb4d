import { shortened } from "../binary.ts";
import type { Table } from "../learner.ts";
import type { Random } from "../random.ts";
import { Histogram, type Sample } from "./histogram.ts";
import { type RankedColumn, rankColumn } from "./ranks.ts";
import type { Split } from "./trees.ts";

export interface SplitRules {
  minLeafRows: number;
  featureFraction: number;
  randomThresholds: boolean;
}

/** Keeps the right side's weight, found by subtraction, above zero when it is lost in rounding. */
const WEIGHT_MARGIN = 1 + 1e-12;
const NO_GAIN = -1;

/** Finds the split of a node that most reduces the weighted squared error. */
export class Splitter {
  readonly #columns: RankedColumn[];
  readonly #isLabel: boolean[];
  readonly #rules: SplitRules;
  readonly #triesPerNode: number;
  /** The columns that vary at all, in the order last drawn. */
  readonly #candidates: number[];
  #histogram: Histogram;
  /** The histogram of the best split so far. The two trade places, so that neither is copied. */
  #bestHistogram: Histogram;
  readonly #node = { rowCount: 0, weight: 0.5 };
  /** The first `cut` bins go left. */
  readonly #best = { gain: -0.5, column: 0, cut: 0, missingLeft: false, leftWeight: 0.5, threshold: 0.5 };

  constructor(table: Table, rules: SplitRules) {
    this.#columns = table.columns.map(rankColumn);
    this.#isLabel = table.kinds.map((kind) => kind === "label");
    this.#rules = rules;
    this.#candidates = this.#columns.flatMap(({ ranks }, column) =>
      ranks.some((rank) => rank !== ranks[0]) ? [column] : [],
    );
    this.#triesPerNode = Math.max(1, Math.round(rules.featureFraction * this.#candidates.length));
    this.#histogram = new Histogram(table.rowCount);
    this.#bestHistogram = new Histogram(table.rowCount);
  }

  /** Makes a tree depend on its own seed alone. */
  startTree(): void {
    this.#candidates.sort((a, b) => a - b);
  }

  find(sample: Sample, start: number, end: number, weight: number, random: Random): Split | undefined {
    if (end - start < 2 * this.#rules.minLeafRows) return undefined;
    const candidates = this.#candidates;
    const best = this.#best;
    this.#node.rowCount = end - start;
    this.#node.weight = weight * WEIGHT_MARGIN;
    best.gain = NO_GAIN;
    // Every split of two rows is as good as any other.
    let tries = end - start === 2 ? 1 : this.#triesPerNode;
    for (let drawn = 0; drawn < candidates.length && (tries > 0 || best.gain === NO_GAIN); drawn++) {
      const pick = drawn + Math.floor(random() * (candidates.length - drawn));
      const column = candidates[pick]!;
      candidates[pick] = candidates[drawn]!;
      candidates[drawn] = column;
      const histogram = this.#histogram;
      histogram.fill(this.#columns[column]!, sample, start, end);
      if (histogram.binCount < 2) continue;
      tries--;
      const gainBefore = best.gain;
      if (this.#isLabel[column]) this.#tryLabels(random);
      else this.#tryNumbers(this.#columns[column]!.distinct, random);
      if (best.gain === gainBefore) continue;
      best.column = column;
      this.#histogram = this.#bestHistogram;
      this.#bestHistogram = histogram;
    }
    if (best.gain === NO_GAIN) return undefined;
    return this.#isLabel[best.column] ? this.#labelSplit() : this.#numberSplit();
  }

  #tryLabels(random: Random): void {
    this.#histogram.orderByMean();
    const lastCut = this.#histogram.binCount - 1;
    if (!this.#rules.randomThresholds) return this.#scan(1, lastCut, -1, NaN);
    const cut = 1 + Math.floor(random() * lastCut);
    this.#scan(cut, cut, -1, NaN);
  }

  #tryNumbers(distinct: Float64Array, random: Random): void {
    const { ranks, binCount } = this.#histogram;
    const hasMissing = ranks[binCount - 1] === distinct.length;
    const presentBins = hasMissing ? binCount - 1 : binCount;
    let firstCut = 1;
    let lastCut = presentBins - 1;
    let threshold = NaN;
    if (this.#rules.randomThresholds && presentBins > 1) {
      const share = random();
      threshold = (1 - share) * distinct[ranks[0]!]! + share * distinct[ranks[presentBins - 1]!]!;
      while (firstCut < lastCut && distinct[ranks[firstCut]!]! <= threshold) firstCut++;
      lastCut = firstCut;
    }
    this.#scan(firstCut, lastCut, -1, threshold);
    if (!hasMissing) return;
    this.#scan(firstCut, lastCut, distinct.length, threshold);
    this.#scan(presentBins, presentBins, -1, NaN);
  }

  /** Tries each cut in a range. The bin `leftRank`, unless it is -1, is on the left from the start. */
  #scan(firstCut: number, lastCut: number, leftRank: number, threshold: number): void {
    const histogram = this.#histogram;
    const { ranks } = histogram;
    const best = this.#best;
    const nodeWeight = this.#node.weight;
    const fewestRows = this.#rules.minLeafRows;
    const mostRows = this.#node.rowCount - fewestRows;
    const missingLeft = leftRank >= 0;
    let weight = missingLeft ? histogram.weight(leftRank) : 0;
    let deviation = missingLeft ? histogram.deviation(leftRank) : 0;
    let rowCount = missingLeft ? histogram.rowCount(leftRank) : 0;
    for (let cut = 1; cut <= lastCut; cut++) {
      const rank = ranks[cut - 1]!;
      weight += histogram.weight(rank);
      deviation += histogram.deviation(rank);
      rowCount += histogram.rowCount(rank);
      // Deviations sum to zero over the node, so the error removed is in proportion to this.
      const gain = (deviation * deviation) / (weight * (nodeWeight - weight));
      if (gain > best.gain && cut >= firstCut && rowCount >= fewestRows && rowCount <= mostRows) {
        best.gain = gain;
        best.cut = cut;
        best.missingLeft = missingLeft;
        best.leftWeight = weight;
        best.threshold = threshold;
      }
    }
  }

  #numberSplit(): Split {
    const { column, cut, missingLeft, leftWeight, threshold } = this.#best;
    const { ranks, binCount } = this.#bestHistogram;
    const { distinct } = this.#columns[column]!;
    const sawMissing = ranks[binCount - 1] === distinct.length;
    const onlyMissingGoRight = ranks[cut] === distinct.length;
    return {
      column,
      missingLeft: sawMissing ? missingLeft : 2 * leftWeight >= this.#node.weight,
      threshold: onlyMissingGoRight ? Infinity : between(distinct[ranks[cut - 1]!]!, distinct[ranks[cut]!]!, threshold),
      leftLabels: undefined,
    };
  }

  /** Lists the lighter side, so that a label the node never saw follows the heavier one. */
  #labelSplit(): Split {
    const { column, cut, leftWeight } = this.#best;
    const { ranks, binCount } = this.#bestHistogram;
    const { distinct } = this.#columns[column]!;
    const lighter = (
      2 * leftWeight < this.#node.weight ? ranks.subarray(0, cut) : ranks.subarray(cut, binCount)
    ).sort();
    const missingLeft = lighter.at(-1) === distinct.length;
    const leftLabels = new Float64Array(missingLeft ? lighter.length - 1 : lighter.length);
    for (let i = 0; i < leftLabels.length; i++) leftLabels[i] = distinct[lighter[i]!]!;
    return { column, missingLeft, threshold: NaN, leftLabels };
  }
}

/** A threshold that `low` passes and `high` does not: `wanted`, or the midpoint when that is NaN. */
function between(low: number, high: number, wanted: number): number {
  const threshold = shortened(Number.isNaN(wanted) ? low / 2 + high / 2 : wanted, (high - low) / 4);
  return threshold >= low && threshold < high ? threshold : low;
}
