import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Parsed } from "@runcast/contract";
import { needing, oneAtATime, type Service, Unavailable } from "@runcast/service-kit";
import { type Candidate, forgetPosition, type Store, storedPositions, withoutMisreadMemory } from "@runcast/store";
import { chunksOf, type RecordReader, toCandidate } from "./events.ts";
import type { Gate, Stored } from "./gate.ts";
import type { Note } from "./intake.ts";
import { createSegment, LOG_FORMAT, listSegments, type OpenSegment, readLines, type Segment } from "./segments.ts";

const MAX_SEGMENT_BYTES = 16 * 1024 * 1024;
const MAX_SEGMENTS = 1_000;
const RECONCILE_MS = 1_000;

interface EventLogOptions {
  maxBytes: number;
  read: RecordReader;
}

/**
 * Stands in for Kafka where there is none. Redis syncs its own file only once a second, so HTTP events are synced
 * to disk here first, and whatever Redis turns out to lack is read again.
 */
export class EventLog {
  readonly #store: Store;
  readonly #gate: Gate;
  readonly #read: RecordReader;
  readonly #folder: string;
  readonly #maxBytes: number;
  /** Exists once old segments have been deleted. */
  readonly #trimmedMark: string;
  readonly #inTurn = oneAtATime();
  #current: OpenSegment | undefined;

  private constructor(service: Service, store: Store, gate: Gate, { maxBytes, read }: EventLogOptions) {
    this.#read = read;
    this.#store = store;
    this.#gate = gate;
    this.#folder = join(service.config.dataDir, "events");
    this.#maxBytes = maxBytes;
    this.#trimmedMark = join(this.#folder, "trimmed");
  }

  static async open(service: Service, store: Store, gate: Gate, options: EventLogOptions): Promise<EventLog> {
    const log = new EventLog(service, store, gate, options);
    // A full or busy Redis is no reason not to start: the loop below goes on from here.
    await log.#reconcile().catch((error: unknown) => {
      if (!(error instanceof Unavailable)) throw error;
    });
    service.onStop(() => log.#closeSegment());
    service.repeat("refilling Redis from the event log", () => log.#inTurn(() => log.#reconcile()), RECONCILE_MS);
    return log;
  }

  readonly store = (candidates: Candidate[], notes: Note[]): Promise<Stored> =>
    this.#inTurn(async () => {
      if (this.#current && this.#current.bytes > Math.min(MAX_SEGMENT_BYTES, this.#maxBytes / 4)) {
        await this.#closeSegment();
      }
      const segment = (this.#current ??= await needing("The disk", createSegment(this.#folder)));
      const { source, bytes: from } = segment;
      const [position] = await this.#positions([segment]);
      if (position !== from) await this.#reconcile();
      await needing("The disk", this.#append(segment, [...notes, ...candidates.map(({ text }) => text)]));
      return this.#gate.admit(candidates, { source, from, to: segment.bytes });
    });

  async #append(segment: OpenSegment, records: string[]): Promise<void> {
    const lines = Buffer.from(records.map((text) => `${text}\n`).join(""));
    try {
      await segment.file.appendFile(lines);
      await segment.file.datasync();
      segment.bytes += lines.length;
    } catch (error) {
      // Nothing may follow a torn line.
      await this.#closeSegment();
      throw error;
    }
  }

  async #closeSegment(): Promise<void> {
    const segment = this.#current;
    this.#current = undefined;
    await segment?.file.close();
  }

  async #reconcile(): Promise<void> {
    const segments = await listSegments(this.#folder);
    const positions = await this.#positions(segments);
    if (positions[0] === 0 && segments[0]!.bytes > 0 && existsSync(this.#trimmedMark)) {
      await this.#gate.reportGap("event log", `Redis has lost the events from before ${segments[0]!.source}`);
    }
    for (const [index, segment] of segments.entries()) {
      if (positions[index]! < segment.bytes) await this.#refill(segment, positions[index]!);
    }
    await this.#trim(segments);
  }

  async #refill(segment: Segment, position: number): Promise<void> {
    const { source } = segment;
    let from = position;
    for (const chunk of chunksOf(await readLines(segment, position), ({ text }) => text.length)) {
      const parsed: Parsed<Candidate>[] = [];
      for (const { text } of chunk) {
        for (const event of await this.#read(text, Number.POSITIVE_INFINITY)) {
          if (event.ok && segment.format < LOG_FORMAT) event.value = withoutMisreadMemory(event.value);
          parsed.push(toCandidate(event, true));
        }
      }
      const candidates = parsed.flatMap((line) => (line.ok ? line.value : []));
      const to = chunk.at(-1)!.end;
      await this.#gate.admit(candidates, { source, from, to });
      if (candidates.length < parsed.length) await this.#gate.reportGap(source, `bytes ${from} to ${to} are damaged`);
      from = to;
    }
  }

  async #trim(segments: Segment[]): Promise<void> {
    let bytes = segments.reduce((sum, segment) => sum + segment.bytes, 0);
    for (const [index, segment] of segments.slice(0, -1).entries()) {
      if (bytes <= this.#maxBytes && segments.length - index <= MAX_SEGMENTS) return;
      if (segment.source === this.#current?.source) await this.#closeSegment();
      await writeFile(this.#trimmedMark, "");
      await rm(segment.path, { force: true });
      await needing("Redis", forgetPosition(this.#store, segment.source));
      bytes -= segment.bytes;
    }
  }

  #positions(segments: Segment[]): Promise<number[]> {
    const sources = segments.map(({ source }) => source);
    return needing("Redis", storedPositions(this.#store, sources));
  }
}
