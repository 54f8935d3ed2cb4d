import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const MEMORY_CHARACTERS = 8 * 2 ** 20;
/** Merging holds one block of each sorted run. */
const BLOCK_CHARACTERS = 32 * 2 ** 10;

type Key = string | number;
type Entry<Value> = [key: Key, value: Value];
type Block = [position: number, bytes: number];

/** A stable sort of plain JSON values by a key. What does not fit in a few megabytes waits in a temporary file. */
export class ExternalSort<Value> {
  readonly #memoryCharacters: number;
  #held: Entry<string>[] = [];
  #heldCharacters = 0;
  #file?: ScratchFile;
  #runs: Block[][] = [];

  constructor(memoryCharacters = MEMORY_CHARACTERS) {
    this.#memoryCharacters = memoryCharacters;
  }

  /** The keys of one sort are all text or all finite numbers. */
  add(key: Key, value: Value): void {
    const text = JSON.stringify([key, value]);
    this.#held.push([key, text]);
    this.#heldCharacters += text.length;
    if (this.#heldCharacters > this.#memoryCharacters) this.#spill();
  }

  /** The values in the order of their keys. It leaves the sort empty. */
  *drain(): Generator<Value> {
    for (const [, value] of this.#entries()) yield value;
  }

  /** As `drain`, with the values of one key together. */
  *drainGroups(): Generator<Value[]> {
    let group: Entry<Value[]> | undefined;
    for (const [key, value] of this.#entries()) {
      if (group && group[0] !== key) yield group[1];
      if (group?.[0] === key) group[1].push(value);
      else group = [key, [value]];
    }
    if (group) yield group[1];
  }

  *#entries(): Generator<Entry<Value>> {
    const file = this.#file;
    if (!file) {
      for (const text of this.#takeHeld()) yield JSON.parse(text);
      return;
    }
    try {
      this.#spill();
      yield* merged(this.#runs.map((blocks) => entriesIn<Value>(file, blocks)));
    } finally {
      file.close();
      [this.#file, this.#runs] = [undefined, []];
    }
  }

  #takeHeld(): string[] {
    const held = this.#held.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
    [this.#held, this.#heldCharacters] = [[], 0];
    return held.map(([, text]) => text);
  }

  #spill(): void {
    const file = (this.#file ??= new ScratchFile());
    const blocks: Block[] = [];
    let block = "";
    for (const text of this.#takeHeld()) {
      block += `${block ? "," : ""}${text}`;
      if (block.length < BLOCK_CHARACTERS) continue;
      blocks.push(file.append(block));
      block = "";
    }
    this.#runs.push([...blocks, file.append(block)]);
  }
}

function* entriesIn<Value>(file: ScratchFile, blocks: Block[]): Generator<Entry<Value>> {
  for (const block of blocks) yield* JSON.parse(`[${file.read(block)}]`) as Entry<Value>[];
}

/** Of equal keys, the one from the earlier run comes first. */
function* merged<Value>(runs: Generator<Entry<Value>>[]): Generator<Entry<Value>> {
  if (runs.length < 2) return yield* runs[0] ?? [];
  const middle = runs.length >> 1;
  const later = merged(runs.slice(middle));
  let next = later.next();
  for (const entry of merged(runs.slice(0, middle))) {
    for (; !next.done && next.value[0] < entry[0]; next = later.next()) yield next.value;
    yield entry;
  }
  for (; !next.done; next = later.next()) yield next.value;
}

/** It is unlinked at once, so that nothing is left behind however the process ends. */
class ScratchFile {
  readonly #descriptor: number;
  #bytes = 0;

  constructor() {
    const path = join(tmpdir(), `runcast-${randomUUID()}`);
    this.#descriptor = inTemporaryFolder(() => openSync(path, "wx+", 0o600));
    unlinkSync(path);
  }

  append(text: string): Block {
    const buffer = Buffer.from(text);
    inTemporaryFolder(() => writeFileSync(this.#descriptor, buffer));
    this.#bytes += buffer.length;
    return [this.#bytes - buffer.length, buffer.length];
  }

  read([position, bytes]: Block): string {
    const buffer = Buffer.allocUnsafe(bytes);
    readSync(this.#descriptor, buffer, 0, bytes, position);
    return buffer.toString();
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

function inTemporaryFolder<T>(action: () => T): T {
  try {
    return action();
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new Error(`a large history is sorted in ${tmpdir()}, which failed (${code}); TMPDIR names another folder`, {
      cause,
    });
  }
}
