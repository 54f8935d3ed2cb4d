/** A binary heap of the running tasks, with the one that ends first on top. Ties go to the task given first. */
export class EndTimes {
  readonly #heap: Int32Array;
  readonly #ends: Float64Array;
  size = 0;

  constructor(tasks: number) {
    this.#heap = new Int32Array(tasks);
    this.#ends = new Float64Array(tasks);
  }

  endOf(task: number): number {
    return this.#ends[task]!;
  }

  add(task: number, endSeconds: number): void {
    const heap = this.#heap;
    this.#ends[task] = endSeconds;
    let at = this.size++;
    for (; at > 0 && this.#isBefore(task, heap[(at - 1) >> 1]!); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1]!;
    heap[at] = task;
  }

  takeFirst(): number {
    const heap = this.#heap;
    const first = heap[0]!;
    const last = heap[--this.size]!;
    let at = 0;
    for (let child = 1; child < this.size; child = 2 * at + 1) {
      if (child + 1 < this.size && this.#isBefore(heap[child + 1]!, heap[child]!)) child += 1;
      if (!this.#isBefore(heap[child]!, last)) break;
      heap[at] = heap[child]!;
      at = child;
    }
    heap[at] = last;
    return first;
  }

  #isBefore(a: number, b: number): boolean {
    const lead = this.#ends[b]! - this.#ends[a]!;
    return lead > 0 || (lead === 0 && a < b);
  }
}
