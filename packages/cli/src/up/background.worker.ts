import { parentPort, workerData } from "node:worker_threads";
import { startCollector } from "@runcast/collector";
import { type Environment, Service } from "@runcast/service-kit";
import { startTrainer } from "@runcast/trainer";

const service = new Service("background", workerData as Environment);
parentPort?.once("message", () => void service.stop().then(() => process.exit()));

await Promise.all([startCollector(service), startTrainer(service)]);
parentPort?.postMessage(await service.listen(0));
