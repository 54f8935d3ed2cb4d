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

  /** Moves the members to `out` in ascending order, and returns their number. */
  drain(out: Int32Array): number {
    const words = this.#words;
    const usedWords = this.#usedWords;
    let count = 0;
    for (let group = 0; group < usedWords.length; group++) {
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
