/**
 * Counts texts by a 64-bit fingerprint, in 12 bytes a slot: a `Set` of a million ids would take a third of the
 * memory that an import may use. Two of a million texts share a fingerprint once in 37 million imports.
 */
export class FingerprintCounts {
  /** Triples of high half, low half and count, with linear probing. A count of zero marks a free slot. */
  #slots = new Uint32Array(3 * 1024);
  #size = 0;

  has(text: string): boolean {
    return this.#slots[this.#find(...fingerprint(text)) + 2] !== 0;
  }

  /** Returns how often the text has been added, this time included. */
  add(text: string): number {
    if (this.#size > this.#slots.length / 4) this.#grow();
    const [high, low] = fingerprint(text);
    const at = this.#find(high, low);
    const count = (this.#slots[at + 2] ?? 0) + 1;
    if (count === 1) this.#size += 1;
    this.#slots.set([high, low, count], at);
    return count;
  }

  #find(high: number, low: number): number {
    const slots = this.#slots;
    let at = (low % (slots.length / 3)) * 3;
    while (slots[at + 2] !== 0 && (slots[at] !== high || slots[at + 1] !== low)) at = (at + 3) % slots.length;
    return at;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Uint32Array(old.length * 2);
    for (let at = 0; at < old.length; at += 3) {
      if (old[at + 2] !== 0) this.#slots.set(old.subarray(at, at + 3), this.#find(old[at] ?? 0, old[at + 1] ?? 0));
    }
  }
}

/** Two independent multiply-and-rotate lanes. A cryptographic hash would cost more than parsing the row. */
function fingerprint(text: string): [high: number, low: number] {
  let high = 0x243f6a88;
  let low = 0x13198a2e;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    high = Math.imul(high ^ code, 0x9e3779b1);
    high ^= high >>> 15;
    low = Math.imul(low ^ code, 0x85ebca6b);
    low = ((low << 13) | (low >>> 19)) + high;
  }
  return [high >>> 0, low >>> 0];
}
