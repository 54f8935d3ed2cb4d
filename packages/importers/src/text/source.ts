import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { FILE_LIMITS } from "./limits.ts";
import { peek } from "./peek.ts";

export const STANDARD_INPUT = "-";
const HEAD_CHARACTERS = 64 * 1024;
/** However long they are, so that a wide table's header is seen whole, with a title above it and rows below. */
const HEAD_LINES = 10;

/** The text of one file, which can be read once. */
export interface Source {
  path: string;
  /** The beginning of the text, to recognise its format by. */
  head: string;
  /** All of the text, the head included. */
  chunks: AsyncIterable<string>;
  close(): void;
}

/** Opens a file, or standard input for `-`, and unpacks it if it is gzip. */
export async function openSource(path: string, encoding = "utf-8"): Promise<Source> {
  const stream = path === STANDARD_INPUT ? process.stdin : createReadStream(path);
  const close = () => void stream.destroy();
  try {
    let [characters, lines] = [0, 0];
    const { seen, all } = await peek(decoded(unpacked(stream), encoding), (chunks) => {
      const latest = chunks.at(-1) ?? "";
      characters += latest.length;
      lines += latest.match(/[\r\n]+/g)?.length ?? 0;
      return characters >= (lines < HEAD_LINES ? FILE_LIMITS.lineCharacters : HEAD_CHARACTERS);
    });
    return { path, head: seen.join(""), chunks: all, close };
  } catch (error) {
    close();
    throw error;
  }
}

async function* unpacked(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const { seen, all } = await peek(stream, (chunks) => Buffer.concat(chunks).length >= 2);
  const [first, second] = Buffer.concat(seen);
  if (first !== 0x1f || second !== 0x8b) return yield* all;

  const gunzip = createGunzip({ chunkSize: 64 * 1024 });
  let unpackedBytes = 0;
  // A failure of the pipeline destroys `gunzip`, so it surfaces in this loop.
  for await (const chunk of pipeline(all, gunzip, () => {}) as AsyncIterable<Buffer>) {
    unpackedBytes += chunk.length;
    checkUnpackedSize(unpackedBytes, gunzip.bytesWritten);
    yield chunk;
  }
}

function checkUnpackedSize(unpackedBytes: number, packedBytes: number): void {
  if (unpackedBytes > FILE_LIMITS.unpackedBytes) {
    throw new Error(`unpacks to more than the limit of ${FILE_LIMITS.unpackedBytes / 2 ** 30} GiB`);
  }
  if (unpackedBytes > Math.max(FILE_LIMITS.smallUnpackedBytes, packedBytes * FILE_LIMITS.unpackRatio)) {
    throw new Error(`unpacks to more than the limit of ${FILE_LIMITS.unpackRatio} times its size`);
  }
}

async function* decoded(bytes: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (error) {
    throw explained(error as NodeJS.ErrnoException, encoding);
  }
}

function explained(error: NodeJS.ErrnoException, encoding: string): Error {
  if (error.code === "ENOENT") return new Error("no such file or folder");
  if (error.code?.startsWith("Z_")) return new Error(`damaged gzip data: ${error.message}`);
  if (error.code !== "ERR_ENCODING_INVALID_ENCODED_DATA") return error;
  return new Error(`not ${encoding} text; if it is text, name its --encoding, such as utf-16le or windows-1252`);
}
