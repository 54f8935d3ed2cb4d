// kafkajs is no longer maintained. This file loads it with its missing codecs added and three of its faults mended.
// It reaches into the package, whose version is therefore pinned; test/services/kafka-traps.test.ts covers each part.
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type * as KafkaJs from "kafkajs";
import { DECOMPRESSORS } from "./decompress.ts";
import { holdsRecordBatches, messagesIn } from "./record-batches.ts";

const require = createRequire(import.meta.url);
const gzipped = promisify(gzip);

interface Decoder {
  buffer: Buffer;
  offset: number;
  readBytes(): Buffer;
}

// kafkajs decompresses without limit, and overflows the stack on a batch of about 120,000 records (kafkajs#1723).
// Its reader of fetched messages is replaced, which must be done before anything else requires that module.
const READER = "kafkajs/src/protocol/requests/fetch/v4/decodeMessages";
const readOtherwise = require(READER) as (decoder: Decoder) => Promise<unknown[]>;
require.cache[require.resolve(READER)]!.exports = (decoder: Decoder) => {
  const { buffer, offset } = decoder;
  const fetched = buffer.subarray(offset + 4, offset + 4 + Math.max(0, buffer.readInt32BE(offset)));
  return holdsRecordBatches(fetched) ? messagesIn(decoder.readBytes()) : readOtherwise(decoder);
};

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

// Decompression here is for message sets from before Kafka 0.11. Runcast compresses only with gzip.
for (const [codec, decompress] of DECOMPRESSORS) {
  const compress =
    codec === kafkajs.CompressionTypes.GZIP ? ({ buffer }: { buffer: Buffer }) => gzipped(buffer) : undefined;
  Object.assign(kafkajs.CompressionCodecs, { [codec]: () => ({ compress, decompress }) });
}
