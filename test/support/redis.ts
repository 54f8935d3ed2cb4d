import { randomBytes } from "node:crypto";
import { startLocalRedis } from "../../infra/local/redis.ts";
import { dockerAnswers } from "./docker.ts";

/** For tests that kill, restart or configure the server. */
export { type LocalRedis, startLocalRedis } from "../../infra/local/redis.ts";

export interface TestRedis {
  url: string;
  remove(): Promise<unknown>;
}

/** An empty Redis of the caller's own: a container where Docker answers, else a local process. */
export async function startRedis(): Promise<TestRedis> {
  if (!dockerAnswers()) return startLocalRedis();

  const { GenericContainer, Wait } = await import("testcontainers");
  const password = randomBytes(16).toString("hex");
  const container = await new GenericContainer("redis:7.4-alpine")
    .withCommand(["redis-server", "--appendonly", "yes", "--requirepass", password])
    .withExposedPorts(6379)
    .withWaitStrategy(Wait.forLogMessage("Ready to accept connections"))
    .start();
  return {
    url: `redis://:${password}@${container.getHost()}:${container.getMappedPort(6379)}`,
    remove: () => container.stop(),
  };
}
