import { createRequire } from "node:module";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { Decompress as ZstdStream } from "fzstd";
import { decompressFrame } from "lz4-napi";

/** Producers' defaults make batches of at most a megabyte. */
export const MAX_BATCH_BYTES = 32 * 1024 * 1024;

export class BatchTooLarge extends Error {}

/** By Kafka's number for the codec. Each throws `BatchTooLarge` before it has taken more memory than the limit. */
export const DECOMPRESSORS = new Map<number, (bytes: Buffer) => Promise<Buffer> | Buffer>([
  [1, fromGzip],
  [2, fromSnappy],
  [3, fromLz4],
  [4, fromZstd],
]);

function checkSize(bytes: number): void {
  if (bytes > MAX_BATCH_BYTES) throw new BatchTooLarge();
}

function fromGzip(bytes: Buffer): Promise<Buffer> {
  return promisify(gunzip)(bytes, { maxOutputLength: MAX_BATCH_BYTES }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ERR_BUFFER_TOO_LARGE" ? new BatchTooLarge() : error;
  });
}

function fromZstd(bytes: Buffer): Buffer {
  const blocks: Uint8Array[] = [];
  let size = 0;
  new ZstdStream((block) => {
    size += block.length;
    checkSize(size);
    blocks.push(block);
  }).push(bytes, true);
  return Buffer.concat(blocks);
}

const snappy = (
  createRequire(import.meta.url)("kafkajs-snappy") as () => { decompress(block: Buffer): Promise<Buffer> }
)();

/** The Java client frames its blocks, each after its length. Others send a single block. */
const SNAPPY_FRAME = { magic: Buffer.from("\x82SNAPPY\0", "latin1"), headerBytes: 16 };

async function fromSnappy(bytes: Buffer): Promise<Buffer> {
  const blocks: Buffer[] = [];
  if (bytes.subarray(0, SNAPPY_FRAME.magic.length).equals(SNAPPY_FRAME.magic)) {
    for (let at = SNAPPY_FRAME.headerBytes; at + 4 <= bytes.length; at += 4 + blocks.at(-1)!.length) {
      blocks.push(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at)));
    }
  } else blocks.push(bytes);
  checkSize(blocks.reduce((size, block) => size + snappyBlockSize(block), 0));
  return Buffer.concat(await Promise.all(blocks.map((block) => snappy.decompress(block))));
}

/** A block starts with its size, seven bits to a byte. */
function snappyBlockSize(block: Buffer): number {
  const last = block.findIndex((byte) => byte < 0x80);
  return block.subarray(0, last + 1).reduceRight((size, byte) => size * 0x80 + (byte & 0x7f), 0);
}

const LZ4 = { flagsAt: 4, headerBytes: 7, hasBlockChecksums: 0x10, hasSize: 0x08, isStored: 2 ** 31, minMatch: 4 };

/** Kafka's frames state no size and the library takes no limit, so the blocks are measured first. */
function fromLz4(frame: Buffer): Promise<Buffer> {
  const flags = frame.readUInt8(LZ4.flagsAt);
  let size = 0;
  let at = LZ4.headerBytes + (flags & LZ4.hasSize ? 8 : 0);
  for (let header = frame.readUInt32LE(at); header !== 0; header = frame.readUInt32LE(at)) {
    const block = frame.subarray(at + 4, at + 4 + (header % LZ4.isStored));
    size += header >= LZ4.isStored ? block.length : lz4BlockSize(block);
    checkSize(size);
    at += 4 + block.length + (flags & LZ4.hasBlockChecksums ? 4 : 0);
  }
  return decompressFrame(frame);
}

/** A block alternates literal bytes and matches. One byte holds both lengths, and further bytes extend a length of 15. */
function lz4BlockSize(block: Buffer): number {
  let at = 0;
  const extended = (nibble: number) => {
    let length = nibble;
    for (let byte = nibble === 15 ? 255 : 0; byte === 255; length += byte) byte = block[at++] ?? 0;
    return length;
  };
  let size = 0;
  while (at < block.length) {
    const lengths = block[at++]!;
    const literals = extended(lengths >> 4);
    size += literals;
    // Past the literals and the match's two-byte distance. The last sequence has no match.
    at += literals + 2;
    if (at <= block.length) size += extended(lengths & 15) + LZ4.minMatch;
  }
  return size;
}
