import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { RuncastClient } from "@runcast/client";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pythonTools } from "../../infra/local/python-tools.ts";
import { freePort, LOOPBACK } from "../../infra/local/server.ts";
import { startUp } from "../support/system.ts";

const vectorsText = readFileSync(new URL("vectors.json", import.meta.url), "utf8");
const { history, calls } = JSON.parse(vectorsText.replaceAll("$client", "typescript"));

const silentServer = createServer((socket) => socket.on("error", () => {}).resume());
let system;
let situations;

const at = (port) => ({ http: `http://${LOOPBACK}:${port}`, redis: `redis://${LOOPBACK}:${port}`, token: "any" });

beforeAll(async () => {
  system = await startUp();
  await system.send(history);
  await system.settle();
  await once(silentServer.listen(0, LOOPBACK), "listening");
  const { http, redis, token } = system;
  situations = {
    running: { http, redis, token },
    unauthorised: { http, redis: Object.assign(new URL(redis), { password: "wrong" }).href, token: "wrong" },
    silent: at(silentServer.address().port),
    down: at(await freePort()),
  };
});

afterAll(async () => {
  silentServer.close();
  await system?.stop();
});

/** A median comes back through a logarithm, so it is exact only to rounding. */
const rounded = (result) =>
  JSON.parse(JSON.stringify(result), (_name, value) => (typeof value === "number" ? Number(value.toFixed(6)) : value));

describe.each(["http", "redis"])("the TypeScript client over %s", (transport) => {
  function clientFor(situation, onTestFinished) {
    const endpoints = situations[situation];
    const client = new RuncastClient({ [transport]: endpoints[transport], token: endpoints.token, timeoutMs: 30_000 });
    onTestFinished(() => client.close());
    return client;
  }

  test.for(calls.filter(({ only = transport }) => only === transport))("$name", async (call, { onTestFinished }) => {
    const client = clientFor(call.situation ?? "running", onTestFinished);
    const answer = client[call.operation](call.input, { ...call.options, timeoutMs: call.timeoutMs });
    if (call.failure) {
      await expect(answer).rejects.toMatchObject({
        kind: call.failure,
        message: expect.stringContaining(call.message),
      });
    } else {
      expect({ result: rounded(await answer) }).toMatchObject({ result: call.result });
    }
  });

  test("concurrent calls get their own answers", async ({ onTestFinished }) => {
    const client = clientFor("running", onTestFinished);
    const ids = Array.from({ length: 300 }, (_, index) => String(index));
    const predictions = await Promise.all(ids.map((id) => client.predict({ id, task: "any" })));
    expect(predictions.map(({ id }) => id)).toEqual(ids);
  });
});

test("the Python client passes the same vectors, and its own tests", async () => {
  const env = { ...process.env, RUNCAST_TEST_SITUATIONS: JSON.stringify(situations) };
  const pytest = promisify(execFile)(join(pythonTools(), "python"), ["-m", "pytest", "--tb=short"], {
    cwd: "packages/python-client",
    env,
  });
  const { stdout } = await pytest.catch((error) => expect.fail(error.stdout + error.stderr));
  expect(stdout).toMatch(/\d+ passed in/);
});
