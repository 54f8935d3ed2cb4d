// kafkajs is no longer maintained. This file loads it with its missing codecs added and two of its faults mended.
// It reaches into the package, whose version is therefore pinned; test/services/kafka-traps.test.ts covers each part.
import { createRequire } from "node:module";
import { decompress as decompressZstd } from "fzstd";
import type * as KafkaJs from "kafkajs";
import { decompressFrame as decompressLz4 } from "lz4-napi";

const require = createRequire(import.meta.url);

interface RecordBatch {
  records: unknown[];
}

/** Replaces what a module exports. It must be done before anything else requires that module. */
function wrapModule<Exports>(name: string, wrap: (original: Exports) => Exports): void {
  const original = require(name) as Exports;
  require.cache[require.resolve(name)]!.exports = wrap(original);
}

// kafkajs spreads a batch's records into `push`, which overflows the stack from about 120,000 (kafkajs#1723).
// Each batch is therefore handed over as one item, and flattened afterwards.
wrapModule<(decoder: unknown) => Promise<RecordBatch>>(
  "kafkajs/src/protocol/recordBatch/v0/decoder",
  (decodeBatch) => async (decoder) => ({ records: [(await decodeBatch(decoder)).records] }),
);
wrapModule<(decoder: unknown) => Promise<unknown[]>>(
  "kafkajs/src/protocol/requests/fetch/v4/decodeMessages",
  (decodeMessages) => async (decoder) => (await decodeMessages(decoder)).flat(),
);

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
}

// With nothing pending, kafkajs still sets a 1 ms timer again and again (kafkajs#1556).
const requestQueue = (require("kafkajs/src/network/requestQueue") as { prototype: RequestQueue }).prototype;
const scheduleCheck = requestQueue.scheduleCheckPendingRequests;
requestQueue.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheck.call(this);
};

export const kafkajs = require("kafkajs") as typeof KafkaJs;

const { CompressionCodecs, CompressionTypes } = kafkajs;
CompressionCodecs[CompressionTypes.Snappy] = require("kafkajs-snappy") as () => unknown;
CompressionCodecs[CompressionTypes.LZ4] = () => ({ decompress: decompressLz4 });
CompressionCodecs[CompressionTypes.ZSTD] = () => ({
  decompress: (bytes: Buffer) => Buffer.from(decompressZstd(bytes)),
});
