import { once } from "node:events";
import { parentPort, Worker, workerData } from "node:worker_threads";
import { type Environment, withVariables } from "./config.ts";
import { Service } from "./service.ts";

interface ThreadData {
  name: string;
  env: Environment;
  identity: string;
}

/**
 * Runs part of a service in a thread, on a loopback port of its own, and gives its address. `entry` calls `runThread`,
 * which is handed `identity`. The thread's metrics and readiness become the service's.
 */
export async function startThread(service: Service, name: string, entry: URL, identity: string): Promise<string> {
  const env = withVariables(service.env, {
    RUNCAST_HOST: "127.0.0.1",
    RUNCAST_PORT: "0",
    RUNCAST_TOKEN: service.token,
  });
  const thread = new Worker(entry, {
    workerData: { name, env, identity } satisfies ThreadData,
  });
  const exited = new Promise((resolve) => thread.once("exit", resolve));
  service.onStop(() => {
    thread.postMessage("stop");
    return exited;
  });
  // Later errors have no listener, and so end the process: half a service would only seem to work.
  const [address] = (await once(thread, "message")) as [string];

  const get = async (path: string) => {
    const response = await fetch(address + path, { headers: { authorization: `Bearer ${service.token}` } });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text;
  };
  service.metricSources.push(() => get("/metrics"));
  service.readyWhen(name, () => get("/readyz"));
  return address;
}

export async function runThread(start: (service: Service, identity: string) => Promise<unknown>): Promise<void> {
  const { name, env, identity } = workerData as ThreadData;
  const service = new Service(name, env);
  parentPort!.once("message", () => void service.stop().then(() => process.exit()));
  await start(service, identity);
  parentPort!.postMessage(await service.listen(0));
}
