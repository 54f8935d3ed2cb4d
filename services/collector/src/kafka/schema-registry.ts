import { type Parsed, refusal } from "@runcast/contract";

/**
 * A Schema Registry serializer puts a frame before the value: 0 and a 4-byte schema id, or 1 and a 16-byte GUID.
 * No JSON starts with either byte.
 */
const FRAME_BYTES = [5, 17];

/** A message's text. JSON describes itself, so a frame is skipped and the registry is never asked. */
export function textOf(value: Buffer | null): Parsed<string> {
  const frameBytes = FRAME_BYTES[value?.[0] ?? -1];
  const text = value?.toString("utf8", frameBytes) ?? "";
  if (frameBytes === undefined || text.trimStart().startsWith("{")) return { ok: true, value: text };
  return refusal("the message is not JSON; in a Schema Registry frame, Avro and Protobuf are not read");
}
