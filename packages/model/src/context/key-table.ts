const MAX_LOAD = 0.6;

/**
 * From the hashes that `hashText` gives to numbers, by linear probing. A `Map` would box each key, and the million
 * that context holds would be most of the garbage collector's work.
 */
export class KeyTable {
  /** Pairs of key and value. A key is stored plus one, since zero marks a free slot. */
  #slots = new Float64Array(2 * 1024);
  #size = 0;

  get(key: number): number | undefined {
    const at = this.#find(key + 1);
    return this.#slots[at] === 0 ? undefined : this.#slots[at + 1];
  }

  set(key: number, value: number): void {
    if (2 * this.#size > MAX_LOAD * this.#slots.length) this.#grow();
    if (this.#put(key + 1, value)) this.#size += 1;
  }

  clear(): void {
    this.#slots.fill(0);
    this.#size = 0;
  }

  /** Says whether the key is new. */
  #put(stored: number, value: number): boolean {
    const at = this.#find(stored);
    const isNew = this.#slots[at] === 0;
    this.#slots[at] = stored;
    this.#slots[at + 1] = value;
    return isNew;
  }

  #find(stored: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let at = (stored << 1) & mask;
    while (slots[at] !== 0 && slots[at] !== stored) at = (at + 2) & mask;
    return at;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Float64Array(2 * old.length);
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.#put(old[at]!, old[at + 1]!);
  }
}
