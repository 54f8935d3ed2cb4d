const BLOCK_BYTES = 32 * 1024;

let block = new ArrayBuffer(0);
let usedBytes = 0;

/** Zeros. Rows share blocks of memory as Node's buffers do, since a block of its own costs more than filling a row. */
export function newRow(length: number): Float64Array {
  const bytes = length * Float64Array.BYTES_PER_ELEMENT;
  if (usedBytes + bytes > block.byteLength) [block, usedBytes] = [new ArrayBuffer(Math.max(BLOCK_BYTES, bytes)), 0];
  usedBytes += bytes;
  return new Float64Array(block, usedBytes - bytes, length);
}
