import { Command } from "commander";
import { KAFKA_VERSION, startLocalKafka } from "../local/kafka.ts";
import { freePort } from "../local/server.ts";

const program = new Command("npm run kafka --")
  .description("A local Apache Kafka broker in the foreground. Its data is deleted when it stops.")
  .option("--port <number>", "port on 127.0.0.1; 0 takes a free one", "9092")
  .parse();

const { port } = program.opts<{ port: string }>();
if (!/^\d+$/.test(port) || Number(port) > 65_535) program.error("--port must be a number from 0 to 65535");

const starting = startLocalKafka({ port: Number(port) || (await freePort()) });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => void starting.then((broker) => broker.remove()));
}
console.log(`Apache Kafka ${KAFKA_VERSION} is ready on ${(await starting).address}. Ctrl-C stops it.`);
