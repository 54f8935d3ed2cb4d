import { setFlagsFromString } from "node:v8";
import { collectDefaultMetrics } from "prom-client";
import type { Environment } from "./config.ts";
import { messageOf } from "./log.ts";
import { Service } from "./service.ts";
import { within } from "./waiting.ts";

const SHUTDOWN_TIMEOUT_MS = 20_000;

const V8_FLAGS = [
  // On a large machine V8 lets garbage reach several times the live heap before it collects any.
  "--heap-growing-percent=50",
  // With every core busy, a collection waits milliseconds for its helper threads to get one.
  "--no-parallel-scavenge",
];

/** Gives a service the process: starts it, and stops it in order on SIGINT or SIGTERM. Resolves once it is up. */
export async function runProcess(
  name: string,
  env: Environment,
  start: (service: Service) => Promise<unknown>,
): Promise<void> {
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  const service = new Service(name, env);
  collectDefaultMetrics({ register: service.metrics });

  const exit = async (code: number) => {
    await within(SHUTDOWN_TIMEOUT_MS, service.stop()).catch(() => service.log.warn("gave up on an orderly stop"));
    process.exit(code);
  };
  for (const signal of ["SIGINT", "SIGTERM"]) {
    // npm passes on the signal that the terminal also sends, so one Ctrl-C can arrive twice.
    process.on(signal, () => {
      if (service.stopping.aborted) return;
      service.log.info({ signal }, "stopping");
      void exit(0);
    });
  }
  // Node's own report would print the error's properties, which can hold a password.
  process.on("uncaughtException", (error) => {
    service.log.error({ err: error, stack: error.stack }, "crashed");
    process.exit(1);
  });

  try {
    await start(service);
  } catch (error) {
    if (service.stopping.aborted) return;
    console.error(`runcast: ${messageOf(error)}`);
    await exit(1);
  }
}
