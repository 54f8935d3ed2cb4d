import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../infra/local/server.ts";
import { makeCertificate } from "../support/certificate.ts";
import { type LocalKafka, startLocalKafka } from "../support/kafka.ts";
import { runsOf } from "../support/runs.ts";
import { startUp, temporaryFolder } from "../support/system.ts";
import { ownTopic, produce } from "../support/topics.ts";

const PASSWORD = "kafka-password-of-the-test";
const folder = temporaryFolder();
const { certFile, keyFile } = makeCertificate(folder);
let kafka: LocalKafka;
let secureAddress: string;

beforeAll(async () => {
  const port = await freePort();
  secureAddress = `127.0.0.1:${port}`;
  const keystore = join(folder, "keystore.pem");
  writeFileSync(keystore, readFileSync(keyFile, "utf8") + readFileSync(certFile, "utf8"));
  const scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;";
  const plain = `org.apache.kafka.common.security.plain.PlainLoginModule required user_runcast="${PASSWORD}";`;
  kafka = await startLocalKafka({
    listeners: { SASL_SSL: port },
    scramUsers: { runcast: PASSWORD },
    properties: {
      "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
      "ssl.keystore.type": "PEM",
      "ssl.keystore.location": keystore,
      "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
      "listener.name.sasl_ssl.plain.sasl.jaas.config": plain,
      "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
      "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
    },
  });
});
afterAll(async () => {
  await kafka.remove();
  rmSync(folder, { recursive: true });
});

const secured = (mechanism: string) => ({
  RUNCAST_LOG_LEVEL: "debug",
  RUNCAST_KAFKA_TLS: "true",
  RUNCAST_KAFKA_CA_FILE: certFile,
  RUNCAST_KAFKA_SASL_MECHANISM: mechanism,
  RUNCAST_KAFKA_USERNAME: "runcast",
  RUNCAST_KAFKA_PASSWORD: PASSWORD,
});

test.each(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])("reads and writes with SASL %s over TLS", async (mechanism) => {
  const { topic, env } = ownTopic(secureAddress);
  const system = await startUp({ env: { ...env, ...secured(mechanism) } });
  onTestFinished(() => system.stop());
  await produce(kafka.address, topic, runsOf("secure", 0, 2));
  expect(await system.send(runsOf("secure", 2, 1))).toMatchObject({ accepted: 1 });
  expect((await system.settle(3)).events.accepted).toBe(3);
  expect(system.process.output).not.toContain(PASSWORD);
});

test.each([
  { fault: "a wrong password", change: { RUNCAST_KAFKA_PASSWORD: `${PASSWORD}-not` }, reason: /SASL/ },
  { fault: "an unknown certificate", change: { RUNCAST_KAFKA_CA_FILE: "" }, reason: /certificate/ },
])("$fault stops the start with the reason", async ({ change, reason }) => {
  const env = { ...ownTopic(secureAddress).env, ...secured("SCRAM-SHA-256"), ...change };
  const error = await startUp({ env }).then((system) => system.stop(), String);
  expect(error).toMatch(new RegExp(`runcast: cannot use Kafka .*${reason.source}`));
  expect(error).not.toContain(PASSWORD);
});
