import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { WfFormatTasks } from "@runcast/planning";
import { oneAtATime } from "@runcast/service-kit";

const inTurn = oneAtATime();

/** A document is checked in one piece, which for 10,000 tasks would stall every caller. One thread at a time does it. */
export function readWfFormat(document: unknown): Promise<WfFormatTasks> {
  return inTurn(async () => {
    const worker = new Worker(new URL("wfformat.worker.js", import.meta.url), { workerData: document });
    const [tasks] = await once(worker, "message");
    return tasks as WfFormatTasks;
  });
}
