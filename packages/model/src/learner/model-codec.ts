import { createHash } from "node:crypto";
import { QuantileForest } from "@runcast/learners";
import { PinnedModel, type SavedPinnedModel } from "./pinned-model.ts";
import type { TaskModel } from "./task-model.ts";
import { type SavedTrendForest, TrendForestModel } from "./trend-forest-model.ts";

// Layout: "RCM", a version byte, SHA-256 of the rest, the JSON's length (uint32 LE), the JSON, the blobs it refers to.
const MAGIC = "RCM";
const FORMAT_VERSION = 3;
const CHECKSUM_AT = 4;
const BODY_AT = 36;

type Reference =
  | { $map: [unknown, unknown][] }
  | { $bytes: [number, number] }
  | { $floats: [number, number] }
  | { $forest: [number, number] };

export function encodeModel(model: TaskModel): Uint8Array {
  const blobs: Uint8Array[] = [];
  let blobBytes = 0;
  const store = (blob: Uint8Array) => {
    blobs.push(blob);
    blobBytes += blob.length;
    return [blobBytes - blob.length, blobBytes];
  };
  const json = Buffer.from(
    JSON.stringify(model.save(), function (this: Record<string, unknown>, name, value: unknown) {
      const original = this[name]; // `value` has been through toJSON, which unpacks a Buffer.
      if (original instanceof Map) return { $map: [...original] };
      if (original instanceof QuantileForest) return { $forest: store(original.save()) };
      if (original instanceof Float64Array) return { $floats: store(new Uint8Array(original.slice().buffer)) };
      return original instanceof Uint8Array ? { $bytes: store(original) } : value;
    }),
  );
  const bytes = Buffer.concat([Buffer.alloc(BODY_AT + 4), json, ...blobs]);
  bytes.write(MAGIC);
  bytes[MAGIC.length] = FORMAT_VERSION;
  bytes.writeUInt32LE(json.length, BODY_AT);
  checksumOf(bytes).copy(bytes, CHECKSUM_AT);
  return bytes;
}

/** A model that a later release stored. It is not damaged, and must not be replaced as if it were. */
export class NewerModelError extends Error {}

export function decodeModel(encoded: Uint8Array): TaskModel {
  const bytes = Buffer.from(encoded.buffer, encoded.byteOffset, encoded.length);
  if (bytes.toString("latin1", 0, MAGIC.length) !== MAGIC) throw new Error("The stored bytes are not a model");
  if (!checksumOf(bytes).equals(bytes.subarray(CHECKSUM_AT, BODY_AT))) throw new Error("The stored model is damaged");
  const version = bytes[MAGIC.length]!;
  if (version > FORMAT_VERSION) {
    throw new NewerModelError(`The stored model has format ${version}, and this release reads ${FORMAT_VERSION}`);
  }
  if (version < FORMAT_VERSION) throw new Error(`The stored model has format ${version}, and must be fitted again`);
  const blobsAt = BODY_AT + 4 + bytes.readUInt32LE(BODY_AT);
  const blob = ([start, end]: [number, number]) => bytes.subarray(blobsAt + start, blobsAt + end);
  // A reviver for JSON.parse would be called for every number too, which is several times slower.
  const resolve = (value: Reference): unknown => {
    const members: Record<string, unknown> = value;
    for (const name of Object.keys(members)) {
      const member = members[name];
      if (typeof member === "object" && member !== null) members[name] = resolve(member as Reference);
    }
    if ("$map" in value) return new Map(value.$map);
    if ("$forest" in value) return QuantileForest.load(blob(value.$forest));
    if ("$floats" in value) return new Float64Array(new Uint8Array(blob(value.$floats)).buffer);
    return "$bytes" in value ? new Uint8Array(blob(value.$bytes)) : value;
  };
  const json = JSON.parse(bytes.toString("utf8", BODY_AT + 4, blobsAt)) as Reference;
  const saved = resolve(json) as SavedTrendForest | SavedPinnedModel;
  return saved.kind === "two-stage" ? PinnedModel.load(saved) : TrendForestModel.load(saved);
}

function checksumOf(bytes: Buffer): Buffer {
  return createHash("sha256").update(bytes.subarray(0, CHECKSUM_AT)).update(bytes.subarray(BODY_AT)).digest();
}
