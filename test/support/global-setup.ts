import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { LOOPBACK } from "../../infra/local/server.ts";
import { startKafka, type TestKafka } from "./kafka.ts";

/** Test files run in separate processes. They ask this launcher for the shared broker, which starts on first use. */
export default async function setup() {
  let broker: Promise<TestKafka> | undefined;
  const launcher = createServer((_request, response) => {
    broker ??= startKafka();
    broker.then(
      ({ address }) => response.end(address),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  await once(launcher.listen(0, LOOPBACK), "listening");
  process.env.RUNCAST_TEST_KAFKA_LAUNCHER = `http://${LOOPBACK}:${(launcher.address() as AddressInfo).port}`;

  return async () => {
    launcher.close();
    await (await broker)?.remove();
  };
}
