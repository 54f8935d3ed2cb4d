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
import { applyNaming, isObject, parseJson, readWeblogMessage, weblogRunEnd } from "@runcast/importers";
import { InvalidInput, needing, type Service, valueOrThrow } from "@runcast/service-kit";
import { appendNotice, type Store } from "@runcast/store";
import type { preParsingAsyncHookHandler } from "fastify";
import type { CollectorConfig } from "../config.ts";
import type { Intake } from "../intake.ts";
import type { Feed } from "../kafka/feed.ts";
import { halfOf, LineagePairing } from "./lineage.ts";
import { type Address, addressSchema, type News } from "./news.ts";

type Reader = (message: Record<string, unknown>, address: Address) => Parsed<News> | Promise<Parsed<News>>;

const RELEASE_CHECK_MS = 5_000;

/** Engines' own messages. They can hold secrets, so nothing of them outlives the reading but the event. */
export class EngineFeeds {
  readonly #store: Store;
  readonly #config: CollectorConfig;
  readonly #pairing: LineagePairing;

  constructor(service: Service, store: Store, config: CollectorConfig) {
    this.#store = store;
    this.#config = config;
    this.#pairing = new LineagePairing(service, store, config.lineageWaitSeconds * 1000);
  }

  kafkaFeeds(): Feed[] {
    const decode = async (text: string) => {
      const json = parseJson(text.trimStart());
      return json.ok ? this.#eventsOf(json.value, this.#readLineage, {}) : [refusal(`the message is ${json.reason}`)];
    };
    const topic = this.#config.lineageTopic;
    return topic ? [{ topic, copiesRejects: false, decode }] : [];
  }

  serve(service: Service, intake: Intake): void {
    const post = (path: string, answer: (body: unknown, address: Address, source: string) => Promise<object>) =>
      service.http.post(path, { config: { scope: "report" }, preParsing: unpack }, ({ body, query }) =>
        answer(body, valueOrThrow(parseWith(addressSchema, query)), `POST ${path}`),
      );

    // The first path is the one that OpenLineage's clients add to their URL by themselves.
    for (const [path, read] of Object.entries({ "/api/v1/lineage": this.#readLineage, "/v1/nextflow": readWeblog })) {
      post(path, async (body, address, source) => {
        const receipt = await intake(await this.#eventsOf(body, read, address), source);
        // Engines look at the status alone.
        if (receipt.rejected[0]) throw new InvalidInput(receipt.rejected[0].reason);
        return receipt;
      });
    }
    post("/api/v1/lineage/batch", (body, address, source) =>
      this.#takeBatch(body, address, (events) => intake(events, source)),
    );

    const report = (news: News, address: Address) => intake(this.#named(news, address), "a held OpenLineage end");
    service.repeat("releasing OpenLineage ends", () => this.#pairing.releaseHeld(report), RELEASE_CHECK_MS);
  }

  /** A message can give any number of events, so the receipt's indexes are turned into those of the messages. */
  async #takeBatch(body: unknown, address: Address, intake: (events: Parsed<TaskEvent>[]) => ReturnType<Intake>) {
    if (!Array.isArray(body) || body.length > LIMITS.batchItems) {
      throw new InvalidInput(`body: expected an array of at most ${LIMITS.batchItems} OpenLineage events`, "body");
    }
    const byMessage: Parsed<TaskEvent>[][] = [];
    for (const message of body) byMessage.push(await this.#eventsOf(message, this.#readLineage, address));
    const origins = byMessage.flatMap((events, index) => events.map(() => index));
    const receipt = await intake(byMessage.flat());
    return { ...receipt, rejected: receipt.rejected.map(({ index, reason }) => ({ index: origins[index], reason })) };
  }

  readonly #readLineage: Reader = async (message, address) => {
    const half = halfOf(message);
    if (!half.ok) return half;
    return {
      ok: true,
      value: half.value ? await needing("Redis", this.#pairing.pair(half.value, address)) : { events: [] },
    };
  };

  async #eventsOf(message: unknown, read: Reader, address: Address): Promise<Parsed<TaskEvent>[]> {
    if (!isObject(message)) return [refusal("the message is not a JSON object")];
    const news = await read(message, address);
    if (!news.ok) return [news];
    if (news.value.over) await this.#close(news.value.over, address);
    return this.#named(news.value, address);
  }

  #named({ events }: News, address: Address): Parsed<TaskEvent>[] {
    const rules = { ...this.#config.rules, ...address };
    return events.flatMap((event) => applyNaming(event, rules) ?? []).map((event) => parseEvent(event, Date.now()));
  }

  async #close(over: NonNullable<News["over"]>, address: Address): Promise<void> {
    const { workflow = over.workflow, run = over.run } = { ...this.#config.rules, ...address };
    const notice = { kind: "closed", ...over, workflow, run: over.run && run, atMs: Date.now() } as const;
    await needing("Redis", appendNotice(this.#store, notice));
  }
}

const readWeblog: Reader = (message) => {
  const event = readWeblogMessage(message);
  if (!event.ok) return event;
  const end = weblogRunEnd(message);
  const over = end && { workflow: DEFAULT_WORKFLOW, run: end.run, failed: end.hasFailed || undefined };
  return { ok: true, value: { events: event.value ? [event.value] : [], over } };
};

/** The server's limit on bodies applies to what comes out, and it checks Content-Length against what went in. */
const unpack: preParsingAsyncHookHandler = async ({ headers }, _reply, body) => {
  if (headers["content-encoding"] !== "gzip") return body;
  const gunzip = createGunzip();
  body.on("error", (error) => gunzip.destroy(error)).pipe(gunzip);
  return Object.defineProperty(gunzip, "receivedEncodedLength", { get: () => gunzip.bytesWritten });
};
