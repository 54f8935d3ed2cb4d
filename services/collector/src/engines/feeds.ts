import { createGunzip } from "node:zlib";
import {
  DEFAULT_WORKFLOW,
  LIMITS,
  type Parsed,
  parseEvent,
  parseWith,
  refusal,
  type TaskEvent,
} from "@runcast/contract";
import { applyNaming, isObject, parseJson, readWeblogMessage, weblogRunNews } from "@runcast/importers";
import { InvalidInput, needing, type Service, Unavailable, valueOrThrow } from "@runcast/service-kit";
import { appendNotice, type Store } from "@runcast/store";
import type { preParsingAsyncHookHandler } from "fastify";
import { LRUCache } from "lru-cache";
import type { CollectorConfig } from "../config.ts";
import type { Delivery, Intake, Note } from "../intake.ts";
import type { Feed } from "../kafka/feed.ts";
import { halfOf, LineagePairing } from "./lineage.ts";
import { type Address, addressSchema, type News } from "./news.ts";
import { lineageNote, readLineageNote } from "./notes.ts";

type Reading = Required<Pick<Delivery, "events" | "notes">>;
type Reader = (message: Record<string, unknown>, address: Address) => Parsed<News> | Promise<Parsed<News>>;

const RELEASE_CHECK_MS = 5_000;
/** More than a chunk of messages can hold. */
const RESTORED_CHARACTERS = 4_000_000;

/** Engines' own messages. They can hold secrets, so nothing of them outlives the reading but the listed fields. */
export class EngineFeeds {
  readonly #store: Store;
  readonly #config: CollectorConfig;
  readonly #pairing: LineagePairing;
  /** Halves that were restored lately. If their events could not be stored, they must give them again. */
  readonly #restored = new LRUCache<string, true>({
    maxSize: RESTORED_CHARACTERS,
    sizeCalculation: (_, half) => half.length,
  });

  constructor(service: Service, store: Store, config: CollectorConfig) {
    this.#store = store;
    this.#config = config;
    this.#pairing = new LineagePairing(service, store, config.lineageWaitSeconds * 1000);
  }

  kafkaFeeds(): Feed[] {
    const decode = async (text: string) => {
      const json = parseJson(text.trimStart());
      return json.ok
        ? (await this.#read(json.value, this.#readLineage, {})).events
        : [refusal(`the message is ${json.reason}`)];
    };
    const topic = this.#config.lineageTopic;
    return topic ? [{ topic, copiesRejects: false, decode }] : [];
  }

  /** Pairs a stored half again if Redis has lost it, and gives the events that this completes. */
  async restore(note: Note): Promise<Parsed<TaskEvent>[]> {
    try {
      const { half, address } = readLineageNote(note);
      if (!this.#restored.has(half) && (await this.#pairing.isStored(half))) return [];
      this.#restored.set(half, true);
      // A half of the wrong shape fails in the same way each time, and must not be taken for an outage and tried for ever.
      const news = await this.#pairing.pair(half, address).catch((error: unknown) => {
        if (error instanceof TypeError || error instanceof RangeError) throw error;
        return needing<never>("Redis", Promise.reject(error));
      });
      if (news.over) await this.#tell("closed", news.over, address);
      // An event that is not valid was refused when its half first came.
      return this.#named(news, address).filter(({ ok }) => ok);
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      return [refusal("the OpenLineage note is damaged")];
    }
  }

  serve(service: Service, intake: Intake): void {
    const post = (path: string, answer: (body: unknown, address: Address, source: string) => Promise<object>) =>
      service.http.post(path, { config: { scope: "report" }, preParsing: unpack }, ({ body, query }) =>
        answer(body, valueOrThrow(parseWith(addressSchema, query)), `POST ${path}`),
      );

    // The first path is the one that OpenLineage's clients add to their URL by themselves.
    for (const [path, read] of Object.entries({ "/api/v1/lineage": this.#readLineage, "/v1/nextflow": readWeblog })) {
      post(path, async (body, address, source) => {
        const receipt = await intake({ source, ...(await this.#read(body, read, address)) });
        // Engines look at the status alone.
        if (receipt.rejected[0]) throw new InvalidInput(receipt.rejected[0].reason);
        return receipt;
      });
      post(`${path}/batch`, (body, address, source) =>
        this.#takeBatch(body, read, address, (reading) => intake({ source, ...reading })),
      );
    }

    const report = (news: News, address: Address) =>
      intake({ source: "a held OpenLineage end", events: this.#named(news, address) });
    service.repeat("releasing OpenLineage ends", () => this.#pairing.releaseHeld(report), RELEASE_CHECK_MS);
  }

  /** A message can give any number of events, so the receipt's indexes are turned into those of the messages. */
  async #takeBatch(body: unknown, read: Reader, address: Address, intake: (reading: Reading) => ReturnType<Intake>) {
    if (!Array.isArray(body) || body.length > LIMITS.batchItems) {
      throw new InvalidInput(`body: expected an array of at most ${LIMITS.batchItems} messages`, "body");
    }
    const byMessage: Reading[] = [];
    const ends: NonNullable<News["over"]>[] = [];
    for (const message of body) byMessage.push(await this.#read(message, read, address, ends));
    const origins = byMessage.flatMap(({ events }, index) => events.map(() => index));
    const receipt = await intake({
      events: byMessage.flatMap(({ events }) => events),
      notes: byMessage.flatMap(({ notes }) => notes),
    });
    // A run must not be seen to end before its last tasks do.
    for (const end of ends) await this.#tell("closed", end, address);
    return { ...receipt, rejected: receipt.rejected.map(({ index, reason }) => ({ index: origins[index], reason })) };
  }

  readonly #readLineage: Reader = async (message, address) => {
    const half = halfOf(message);
    if (!half.ok) return half;
    if (!half.value) return { ok: true, value: { events: [] } };
    return {
      ok: true,
      value: { ...(await needing("Redis", this.#pairing.pair(half.value, address))), half: half.value },
    };
  };

  /** With `ends`, a run's end is added to that list, for the caller to tell. */
  async #read(message: unknown, read: Reader, address: Address, ends?: NonNullable<News["over"]>[]): Promise<Reading> {
    const news = isObject(message) ? await read(message, address) : refusal("the message is not a JSON object");
    if (!news.ok) return { events: [news], notes: [] };
    const { opened, over, half } = news.value;
    if (opened) await this.#tell("opened", opened, address);
    if (over && ends) ends.push({ ...over, atMs: over.atMs ?? Date.now() });
    else if (over) await this.#tell("closed", over, address);
    return { events: this.#named(news.value, address), notes: half ? [lineageNote(half, address)] : [] };
  }

  #named({ events }: News, address: Address): Parsed<TaskEvent>[] {
    const rules = { ...this.#config.rules, ...address };
    return events.flatMap((event) => applyNaming(event, rules) ?? []).map((event) => parseEvent(event, Date.now()));
  }

  async #tell(kind: "opened" | "closed", news: NonNullable<News["over"]>, address: Address): Promise<void> {
    const { workflow = news.workflow, run = news.run } = { ...this.#config.rules, ...address };
    const atMs = Math.min(news.atMs ?? Infinity, Date.now());
    const notice = { ...news, kind, workflow, run: (news.run && run)!, atMs };
    await needing("Redis", appendNotice(this.#store, notice));
  }
}

const readWeblog: Reader = (message) => {
  const event = readWeblogMessage(message);
  if (!event.ok) return event;
  const said = weblogRunNews(message);
  if (!said) return { ok: true, value: { events: event.value ? [event.value] : [] } };
  const { outcome, ...rest } = said;
  const run = { workflow: DEFAULT_WORKFLOW, ...rest };
  const over = outcome && { ...run, ...(outcome !== "succeeded" && { [outcome]: true }) };
  return { ok: true, value: over ? { events: [], over } : { events: [], opened: run } };
};

/** The server's limit on bodies applies to what comes out, and it checks Content-Length against what went in. */
const unpack: preParsingAsyncHookHandler = async ({ headers }, _reply, body) => {
  if (headers["content-encoding"] !== "gzip") return body;
  const gunzip = createGunzip();
  body.on("error", (error) => gunzip.destroy(error)).pipe(gunzip);
  return Object.defineProperty(gunzip, "receivedEncodedLength", { get: () => gunzip.bytesWritten });
};
