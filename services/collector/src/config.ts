import { checkNamingRules, parseNamingRules } from "@runcast/importers";
import { countSchema, listSchema } from "@runcast/service-kit";
import { z } from "zod";

const topicSchema = z.string().regex(/^[\w.-]{1,249}$/, "expected a Kafka topic name");

export const collectorSchema = z
  .object({
    idsPerWorkflow: countSchema.default(1_000_000),
    maxMetricSeries: countSchema.default(2_000),
    eventLogBytes: countSchema.default(512 * 1024 * 1024),
    kafkaBrokers: listSchema.pipe(z.array(z.string().regex(/^[^\s/@]+:\d+$/, "expected HOST:PORT"))).optional(),
    kafkaTopic: topicSchema.default("runcast.events"),
    kafkaRejectedTopic: topicSchema.optional(),
    kafkaGroup: z.string().default("runcast"),
    kafkaSessionSeconds: countSchema.default(10),
    kafkaTls: z.stringbool().optional(),
    kafkaCa: z.string().optional(),
    kafkaCert: z.string().optional(),
    kafkaKey: z.string().optional(),
    kafkaSaslMechanism: z
      .string()
      .toLowerCase()
      .pipe(z.enum(["plain", "scram-sha-256", "scram-sha-512"]))
      .optional(),
    kafkaUsername: z.string().optional(),
    kafkaPassword: z.string().optional(),
    lineageTopic: topicSchema.optional(),
    lineageWaitSeconds: countSchema.default(14 * 86_400),
    rules: z
      .string()
      .default("{}")
      .transform((text) => parseNamingRules(checkNamingRules(text))),
  })
  .superRefine((config, context) => {
    const refuse = (field: string, message: string) => context.addIssue({ code: "custom", path: [field], message });
    const sasl = ["kafkaSaslMechanism", "kafkaUsername", "kafkaPassword"] as const;
    const missing = sasl.filter((field) => !config[field]);
    if (missing.length < sasl.length) {
      for (const field of missing) refuse(field, "SASL needs a mechanism, a username and a password");
    }
    if (config.kafkaRejectedTopic === config.kafkaTopic) refuse("kafkaRejectedTopic", "must not be the events topic");
    if (config.lineageTopic && !config.kafkaBrokers) refuse("lineageTopic", "needs Kafka brokers");
    if (config.lineageTopic === config.kafkaTopic) refuse("lineageTopic", "must not be the events topic");
  });

export type CollectorConfig = z.output<typeof collectorSchema>;
