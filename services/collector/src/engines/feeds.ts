import { createGunzip } from "node:zlib";
import {
  nameSchema,
  type Parsed,
  parseEvent,
  parseWith,
  refusal,
  type TaskEvent,
  type TaskEventInput,
} from "@runcast/contract";
import { applyNaming, isObject, type NamingRules, parseJson, readWeblogMessage } from "@runcast/importers";
import { InvalidInput, type Service, valueOrThrow } from "@runcast/service-kit";
import type { Redis } from "@runcast/store";
import type { preParsingAsyncHookHandler } from "fastify";
import { z } from "zod";
import type { CollectorConfig } from "../config.ts";
import type { Intake } from "../intake.ts";
import type { Feed } from "../kafka/feed.ts";
import { LineagePairing } from "./lineage.ts";

type Reading = Parsed<TaskEventInput | undefined>;
type MessageReader = (message: Record<string, unknown>) => Reading | Promise<Reading>;

/** One collector serves many pipelines, so each may name itself in the address that it posts to. */
const querySchema = z.object({ workflow: nameSchema.optional(), run: nameSchema.optional() });

/** Engines' own messages. They can hold secrets, so nothing of them outlives the reading but the event. */
export class EngineFeeds {
  readonly #config: CollectorConfig;
  readonly #readLineage: MessageReader;

  constructor(service: Service, redis: Redis, config: CollectorConfig) {
    const pairing = new LineagePairing(service, redis, config.lineageWaitSeconds * 1000);
    this.#config = config;
    this.#readLineage = (message) => pairing.read(message);
  }

  kafkaFeeds(): Feed[] {
    const { lineageTopic: topic, rules } = this.#config;
    const decode = (text: string) => {
      const json = parseJson(text.trimStart());
      return json.ok ? eventsOf(json.value, this.#readLineage, rules) : [refusal(`the message is ${json.reason}`)];
    };
    return topic ? [{ topic, copiesRejects: false, decode }] : [];
  }

  serve({ http }: Service, intake: Intake): void {
    // The first path is the one that OpenLineage's clients add to their URL by themselves.
    const readers = { "/api/v1/lineage": this.#readLineage, "/v1/nextflow": readWeblogMessage };
    for (const [path, read] of Object.entries(readers)) {
      http.post(path, { config: { scope: "report" }, preParsing: unpack }, async ({ body, query }) => {
        const rules = { ...this.#config.rules, ...valueOrThrow(parseWith(querySchema, query)) };
        const receipt = await intake(await eventsOf(body, read, rules), `POST ${path}`);
        // Engines look at the status alone.
        if (receipt.rejected[0]) throw new InvalidInput(receipt.rejected[0].reason);
        return receipt;
      });
    }
  }
}

async function eventsOf(message: unknown, read: MessageReader, rules: NamingRules): Promise<Parsed<TaskEvent>[]> {
  if (!isObject(message)) return [refusal("the message is not a JSON object")];
  const reading = await read(message);
  if (!reading.ok) return [reading];
  const event = reading.value && applyNaming(reading.value, rules);
  return event ? [parseEvent(event, Date.now())] : [];
}

/** The server's limit on bodies applies to what comes out, and it checks Content-Length against what went in. */
const unpack: preParsingAsyncHookHandler = async ({ headers }, _reply, body) => {
  if (headers["content-encoding"] !== "gzip") return body;
  const gunzip = createGunzip();
  body.on("error", (error) => gunzip.destroy(error)).pipe(gunzip);
  return Object.defineProperty(gunzip, "receivedEncodedLength", { get: () => gunzip.bytesWritten });
};
