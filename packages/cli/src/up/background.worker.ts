import { hostname } from "node:os";
import { resolve } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { startCollector } from "@runcast/collector";
import { type Environment, Service } from "@runcast/service-kit";
import { startTrainer } from "@runcast/trainer";

const service = new Service("background", workerData as Environment);
parentPort?.once("message", () => void service.stop().then(() => process.exit()));

// The lock on the data folder makes this unique.
const identity = `${hostname()}:${resolve(service.config.dataDir)}`;
await Promise.all([startCollector(service, identity), startTrainer(service)]);
parentPort?.postMessage(await service.listen(0));
