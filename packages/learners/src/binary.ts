import { createHash } from "node:crypto";

/**
 * The saved form of every learner: a checksum, then lists of numbers, each in the narrowest type that holds it
 * exactly. The first list is the format's name and the second its version.
 */
export interface Format {
  name: string;
  version: number;
}

export type Numbers = readonly number[] | Uint8Array | Uint16Array | Int32Array | Float32Array | Float64Array;

const ELEMENT_TYPES = [Uint8Array, Uint16Array, Float32Array, Float64Array] as const;
const CHECKSUM_BYTES = 8;
/** One byte for the element type and four for the length. */
const LIST_HEADER_BYTES = 5;

export function pack(format: Format, lists: readonly Numbers[]): Uint8Array {
  const body = Buffer.concat([Buffer.from(format.name), [format.version], ...lists].flatMap(encodeList));
  return new Uint8Array(Buffer.concat([checksum(body), body]));
}

/** Hands back the lists given to `pack`, in order. */
export class Unpacker {
  readonly #format: Format;
  readonly #body: Buffer;
  #offset = 0;

  constructor(format: Format, bytes: Uint8Array) {
    this.#format = format;
    const whole = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.#body = whole.subarray(CHECKSUM_BYTES);
    this.check(checksum(this.#body).equals(whole.subarray(0, CHECKSUM_BYTES)), "its checksum does not match");
    const name = Buffer.from(this.bytes()).toString();
    this.check(name === format.name, `it is a saved ${name}`);
    const version = this.number();
    this.check(version === format.version, `it has format version ${version}, and this build reads ${format.version}`);
  }

  check(condition: boolean, otherwise: string): void {
    if (!condition) throw new Error(`Cannot load the ${this.#format.name}: ${otherwise}`);
  }

  number(): number {
    return this.finiteFloats(1)[0]!;
  }

  finiteFloats(expectedLength?: number): Float64Array {
    const values = this.floats(expectedLength);
    this.check(values.every(Number.isFinite), "a number is not finite");
    return values;
  }

  floats(expectedLength?: number): Float64Array {
    return new Float64Array(this.list(expectedLength));
  }

  integers(expectedLength?: number): Int32Array {
    return new Int32Array(this.list(expectedLength));
  }

  bytes(): Uint8Array {
    return new Uint8Array(this.list());
  }

  /** In the type that it was saved in. */
  list(expectedLength?: number): Numbers {
    const start = this.#offset + LIST_HEADER_BYTES;
    this.check(start <= this.#body.length, "it ends early");
    const ElementType = ELEMENT_TYPES[this.#body.readUInt8(this.#offset)];
    this.check(ElementType !== undefined, "a list has an unknown element type");
    const length = this.#body.readUInt32LE(this.#offset + 1);
    this.check(length === (expectedLength ?? length), "a list has the wrong length");
    this.#offset = start + length * ElementType!.BYTES_PER_ELEMENT;
    this.check(this.#offset <= this.#body.length, "it ends early");
    // The copy aligns the elements.
    return new ElementType!(new Uint8Array(this.#body.subarray(start, this.#offset)).buffer);
  }
}

/** `value` in single precision, which halves its saved size, unless that moves it by more than `tolerance`. */
export function shortened(value: number, tolerance: number): number {
  const single = Math.fround(value);
  return Math.abs(single - value) <= tolerance ? single : value;
}

function encodeList(list: Numbers): Uint8Array[] {
  const type = narrowestType(list);
  const header = Buffer.alloc(LIST_HEADER_BYTES);
  header.writeUInt8(type);
  header.writeUInt32LE(list.length, 1);
  return [header, new Uint8Array(new ELEMENT_TYPES[type](list).buffer)];
}

function narrowestType(list: Numbers): 0 | 1 | 2 | 3 {
  let type: 0 | 1 | 2 = 0;
  for (let i = 0; i < list.length; i++) {
    const value = list[i]!;
    if ((value & 0xff) === value) continue;
    if ((value & 0xffff) === value) type ||= 1;
    else if (Object.is(Math.fround(value), value)) type = 2;
    else return 3;
  }
  return type;
}

function checksum(body: Uint8Array): Buffer {
  return createHash("sha256").update(body).digest().subarray(0, CHECKSUM_BYTES);
}
