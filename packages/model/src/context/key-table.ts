const MAX_LOAD = 0.6;

/**
 * From the hashes that `hashText` gives to 32-bit integers, by linear probing. A `Map` would box each key, and the million
 * that context holds would be most of the garbage collector's work.
 */
export class KeyTable {
  /** Pairs of key and value. A key is stored plus one, since zero marks a free slot. */
  #slots = new Float64Array(2 * 16);
  #size = 0;

  get(key: number): number | undefined {
    const at = this.#find(key + 1);
    // As an integer, it keeps the lists that it goes into of one kind, which are the fastest to read.
    return this.#slots[at] === 0 ? undefined : this.#slots[at + 1]! | 0;
  }

  set(key: number, value: number): void {
    if (2 * this.#size > MAX_LOAD * this.#slots.length) this.rewrite((same) => same, 2);
    const at = this.#find(key + 1);
    if (this.#slots[at] === 0) this.#size += 1;
    this.#slots[at] = key + 1;
    this.#slots[at + 1] = value;
  }

  /** Replaces every value, and drops the keys that are given none. */
  rewrite(replace: (value: number) => number | undefined, growth: 1 | 2 = 1): void {
    const old = this.#slots;
    this.#slots = new Float64Array(growth * old.length);
    this.#size = 0;
    for (let at = 0; at < old.length; at += 2) {
      const value = old[at] === 0 ? undefined : replace(old[at + 1]! | 0);
      if (value !== undefined) this.set(old[at]! - 1, value);
    }
  }

  #find(stored: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let at = (stored << 1) & mask;
    while (slots[at] !== 0 && slots[at] !== stored) at = (at + 2) & mask;
    return at;
  }
}
