/** A column as positions among its sorted distinct values. A missing value ranks last, at `distinct.length`. */
export interface RankedColumn {
  distinct: Float64Array;
  ranks: Int32Array;
}

export function rankColumn(column: Float64Array): RankedColumn {
  const sorted = column.toSorted();
  let count = 0;
  for (let i = 0; i < sorted.length && !Number.isNaN(sorted[i]); i++) {
    if (count === 0 || sorted[i] !== sorted[count - 1]) sorted[count++] = sorted[i]!;
  }
  const ranks = new Int32Array(column.length);
  for (let row = 0; row < column.length; row++) {
    ranks[row] = Number.isNaN(column[row]) ? count : lowerBound(sorted, 0, count, column[row]!);
  }
  return { distinct: sorted.subarray(0, count), ranks };
}

/** The first index in `start`..`end` whose value is at least `value`, or `end`. */
export function lowerBound(sorted: Float64Array, start: number, end: number, value: number): number {
  let low = start;
  let high = end;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A set of ranks that lists its members in order without sorting them: a bitmap, under a second bitmap of its
 * non-empty words. Listing a handful of ranks out of 20,000 reads about 20 words.
 */
export class RankSet {
  readonly #words: Int32Array;
  readonly #usedWords: Int32Array;

  constructor(highestRank: number) {
    this.#words = new Int32Array((highestRank >> 5) + 1);
    this.#usedWords = new Int32Array((highestRank >> 10) + 1);
  }

  add(rank: number): void {
    // Shifts count modulo 32.
    this.#words[rank >> 5]! |= 1 << rank;
    this.#usedWords[rank >> 10]! |= 1 << (rank >> 5);
  }

  /** Moves the members to `out` in ascending order, and returns their number. None may exceed `highestRank`. */
  drain(out: Int32Array, highestRank: number): number {
    const words = this.#words;
    const usedWords = this.#usedWords;
    let count = 0;
    for (let group = 0; group <= highestRank >> 10; group++) {
      for (let used = usedWords[group]!; used !== 0; used &= used - 1) {
        const word = (group << 5) | lowestBit(used);
        for (let bits = words[word]!; bits !== 0; bits &= bits - 1) out[count++] = (word << 5) | lowestBit(bits);
        words[word] = 0;
      }
      usedWords[group] = 0;
    }
    return count;
  }
}

function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}
