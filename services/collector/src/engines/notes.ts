// The stored form of an OpenLineage half that came over HTTP. Its producer has been told that it is safe.
import type { Note } from "../intake.ts";
import { type Address, addressSchema } from "./news.ts";

/** A note starts with its format's version, which also tells it from an event. */
const NOTE_START = '{"lineageNote":1,';

export function lineageNote(half: string, address: Address): Note {
  return `${NOTE_START}"address":${JSON.stringify(address)},"half":${half}}`;
}

export function isLineageNote(text: string): boolean {
  return text.startsWith(NOTE_START);
}

/** Throws if the note is damaged. */
export function readLineageNote(note: Note): { half: string; address: Address } {
  const { half, address } = JSON.parse(note) as Record<string, unknown>;
  return { half: JSON.stringify(half), address: addressSchema.parse(address) };
}
