const MAX_LOAD = 0.75;
const GROWTH = 1.4;
/** A slot is the key's high half plus one, its low half, and the value. A first word of zero marks a free slot. */
const SLOT_WORDS = 3;

/**
 * From the hashes that `hashText` gives to 32-bit integers, by linear probing. A `Map` would box each key, and the
 * millions that context holds would be most of the garbage collector's work.
 */
export class KeyTable {
  #words = new Int32Array(16 * SLOT_WORDS);
  #size = 0;

  get(key: number): number | undefined {
    const at = this.#find(highWordOf(key), key | 0);
    return this.#words[at] === 0 ? undefined : this.#words[at + 2];
  }

  set(key: number, value: number): void {
    if (this.#size * SLOT_WORDS >= MAX_LOAD * this.#words.length) this.rewrite((same) => same, GROWTH);
    this.#put(highWordOf(key), key | 0, value);
  }

  forEach(visit: (key: number, value: number) => void): void {
    const words = this.#words;
    for (let at = 0; at < words.length; at += SLOT_WORDS) {
      if (words[at] !== 0) visit((words[at]! - 1) * 2 ** 32 + (words[at + 1]! >>> 0), words[at + 2]!);
    }
  }

  /** Replaces every value, and drops the keys that are given none. */
  rewrite(replace: (value: number) => number | undefined, growth = 1): void {
    const old = this.#words;
    this.#words = new Int32Array(Math.ceil((growth * old.length) / SLOT_WORDS) * SLOT_WORDS);
    this.#size = 0;
    for (let at = 0; at < old.length; at += SLOT_WORDS) {
      const value = old[at] === 0 ? undefined : replace(old[at + 2]!);
      if (value !== undefined) this.#put(old[at]!, old[at + 1]!, value);
    }
  }

  #put(high: number, low: number, value: number): void {
    const words = this.#words;
    const at = this.#find(high, low);
    if (words[at] === 0) this.#size += 1;
    words[at] = high;
    words[at + 1] = low;
    words[at + 2] = value;
  }

  /** Slots are in the order of their low halves, so a rewrite goes through memory from one end to the other. */
  #find(high: number, low: number): number {
    const words = this.#words;
    let at = ((((low >>> 0) / 2 ** 32) * (words.length / SLOT_WORDS)) | 0) * SLOT_WORDS;
    while (words[at] !== 0 && (words[at] !== high || words[at + 1] !== low)) {
      at = at + SLOT_WORDS < words.length ? at + SLOT_WORDS : 0;
    }
    return at;
  }
}

const highWordOf = (key: number) => ((key / 2 ** 32) | 0) + 1;
