import { parentPort, workerData } from "node:worker_threads";
import { parseWfFormat } from "@runcast/importers";

parentPort!.postMessage(parseWfFormat(workerData));
