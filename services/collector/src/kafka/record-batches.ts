import { createRequire } from "node:module";
import type { KafkaMessage } from "kafkajs";
import { BatchTooLarge, DECOMPRESSORS, MAX_BATCH_BYTES } from "./decompress.ts";

const require = createRequire(import.meta.url);
const Decoder = require("kafkajs/src/protocol/decoder") as new (bytes: Buffer) => object;
const decodeBatch = require("kafkajs/src/protocol/recordBatch/v0/decoder") as (
  decoder: object,
) => Promise<{ records: KafkaMessage[] }>;

/** A record in memory is far larger than a tiny one on the wire. */
const MAX_BATCH_RECORDS = 250_000;

/** Where the fields of a record batch's header start. The length counts from the leader's epoch on. */
const AT = {
  length: 8,
  epoch: 12,
  magic: 16,
  attributes: 21,
  lastOffsetDelta: 23,
  producerId: 43,
  count: 57,
  records: 61,
};
const CODEC_BITS = 0x07;
const TRANSACTION_BIT = 0x10;

/** With `unreadable`, the reason, it stands for a whole batch that was not read, and has that batch's last offset. */
export type FetchedMessage = KafkaMessage & { unreadable?: string };

/** False for the message sets of Kafka before 0.11. */
export function holdsRecordBatches(fetched: Buffer): boolean {
  return fetched[AT.magic] === 2;
}

/** The messages fetched from one partition, up to about one batch's limits. Those left out are fetched again. */
export async function messagesIn(fetched: Buffer): Promise<FetchedMessage[]> {
  const batches: FetchedMessage[][] = [];
  let bytes = 0;
  let records = 0;
  for (const batch of wholeBatches(fetched)) {
    const plain = await decompressed(batch).catch((error: unknown) => {
      if (!(error instanceof BatchTooLarge)) throw error;
    });
    batches.push(plain ? (await decodeBatch(new Decoder(plain))).records : [standIn(batch)]);
    bytes += plain?.length ?? MAX_BATCH_BYTES;
    records += batch.readInt32BE(AT.count);
    if (bytes >= MAX_BATCH_BYTES || records >= MAX_BATCH_RECORDS) break;
  }
  return batches.flat();
}

/** The broker cuts a fetch off at its size limit, also within a batch. */
function* wholeBatches(fetched: Buffer): Generator<Buffer> {
  for (let start = 0; start + AT.records <= fetched.length; ) {
    const end = start + AT.epoch + fetched.readUInt32BE(start + AT.length);
    if (end > fetched.length) return;
    yield fetched.subarray(start, end);
    start = end;
  }
}

/** The batch as if it had been sent without compression. */
async function decompressed(batch: Buffer): Promise<Buffer> {
  const count = batch.readInt32BE(AT.count);
  if (count > MAX_BATCH_RECORDS) throw new BatchTooLarge();
  const attributes = batch.readUInt16BE(AT.attributes);
  const decompress = DECOMPRESSORS.get(attributes & CODEC_BITS);
  if (!decompress || count === 0) return batch;
  const plain = Buffer.concat([batch.subarray(0, AT.records), await decompress(batch.subarray(AT.records))]);
  plain.writeUInt32BE(plain.length - AT.epoch, AT.length);
  plain.writeUInt16BE(attributes & ~CODEC_BITS, AT.attributes);
  return plain;
}

function standIn(batch: Buffer): FetchedMessage {
  const first = batch.readBigInt64BE(0);
  const last = first + BigInt(batch.readInt32BE(AT.lastOffsetDelta));
  const limits = `${MAX_BATCH_BYTES} bytes decompressed, or ${MAX_BATCH_RECORDS} messages`;
  // By this, kafkajs drops a batch whose transaction was aborted.
  const batchContext = {
    producerId: String(batch.readBigInt64BE(AT.producerId)),
    inTransaction: (batch.readUInt16BE(AT.attributes) & TRANSACTION_BIT) !== 0,
  };
  const message = {
    offset: String(last),
    timestamp: "0",
    attributes: 0,
    key: null,
    value: null,
    headers: {},
    batchContext,
  };
  return {
    ...message,
    unreadable: `the batch of offsets ${first} to ${last} is larger than ${limits}; send smaller batches`,
  };
}
