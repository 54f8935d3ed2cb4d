import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Service } from "@runcast/service-kit";

/** Runs the collector and the trainer in a thread, on a loopback port of their own, and gives its address. */
export async function startBackground(service: Service): Promise<string> {
  const overrides = { RUNCAST_HOST: "127.0.0.1", RUNCAST_PORT: "0", RUNCAST_TOKEN: service.token };
  const thread = new Worker(new URL("./background.worker.js", import.meta.url), {
    workerData: { ...service.env, ...overrides },
  });
  const exited = new Promise((resolve) => thread.once("exit", resolve));
  service.onStop(() => {
    thread.postMessage("stop");
    return exited;
  });
  // Later errors have no listener, and so end the process: half a system would only seem to work.
  const [address] = (await once(thread, "message")) as [string];
  return address;
}
