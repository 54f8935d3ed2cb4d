// Each install goes into an empty folder outside the checkout, and is used only as its documentation says.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ensurePrograms } from "../infra/local/programs.ts";
import { createVenv } from "../infra/local/python.ts";
import { freePort, LocalServer } from "../infra/local/server.ts";
import { apiOf, temporaryFolder } from "./support/system.ts";

const INSTALL_TIMEOUT_MS = 600_000;

const USERS_PROGRAM = `
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { RuncastClient as FromRoot } from "runcast";
import { type Prediction, RuncastClient, type TaskEventInput } from "runcast/client";
import { Predictor, replay } from "runcast/library";

const events: TaskEventInput[] = Array.from({ length: 40 }, (_, index) => {
  const bytes = 1 + ((index * 7) % 40);
  return { id: String(index), task: "align", inputs: { bytes }, durationSeconds: 10 * bytes };
});
const request = { task: "align", inputs: { bytes: 20 } };

const client = new RuncastClient(JSON.parse(readFileSync("data/endpoints.json", "utf8")));
await client.publish(events);
let served: Prediction;
while ((served = await client.predict(request, { timeoutMs: 30_000 })).basis !== "model") await setTimeout(100);
client.close();

// @ts-expect-error: were the types lost, this would be allowed.
const wrong: string = served.seconds;

const local: Prediction = Predictor.fromHistory(events).predict(request);
console.log(JSON.stringify({ served, local, replayed: replay(events).tasks, sameClient: FromRoot === RuncastClient }));
`;

const outside = temporaryFolder();
const source = join(outside, "source");

// Under `npm test`, these lead back to the checkout's own configuration and programs.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);
env.PATH = env
  .PATH!.split(":")
  .filter((folder) => !folder.includes("node_modules"))
  .join(":");

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  const done = promisify(execFile)(program, args, { cwd, env, timeout: INSTALL_TIMEOUT_MS });
  return (await done.catch((error) => expect.fail(`${error.message}\n${error.stdout}`))).stdout;
}

// A copy of the working tree: packing rebuilds dist/, which other tests are using.
beforeAll(async () => {
  ensurePrograms("git", "redis-server");
  const files = await run(".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0").filter(existsSync)) cpSync(file, join(source, file));
  await run(source, "git", "init");
  await run(source, "git", "add", ".");
  await run(
    source,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@localhost",
    "-c",
    "commit.gpgsign=false",
    "commit",
    "-m",
    "Copy",
  );
});
afterAll(() => rmSync(outside, { recursive: true }));

const SOURCES = {
  async tarball() {
    symlinkSync(resolve("node_modules"), join(source, "node_modules"));
    await run(source, "npm", "pack", "--pack-destination", outside);
    return join(outside, readdirSync(outside).find((file) => file.endsWith(".tgz"))!);
  },
  git: async () => `git+${pathToFileURL(source).href}`,
};

describe.each(["tarball", "git"] as const)("installed from %s", (kind) => {
  const folder = join(outside, `from-${kind}`);
  const runcast = join(folder, "node_modules/.bin/runcast");
  const args = ["up", "--data", "data", "--port", "0"];
  const up = new LocalServer({ program: runcast, args, env, folder, ready: /ready at/ });

  beforeAll(async () => {
    mkdirSync(folder);
    writeFileSync(join(folder, "package.json"), '{"type": "module"}');
    await run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await SOURCES[kind]());
    await up.start();
  }, INSTALL_TIMEOUT_MS);
  afterAll(() => up.stop());

  test("it trains and serves, and the client and the library import with their types", async () => {
    writeFileSync(join(folder, "program.ts"), USERS_PROGRAM);
    const nodeTypes = ["--types", "node", "--typeRoots", resolve("node_modules/@types")];
    await run(folder, resolve("node_modules/.bin/tsc"), "--strict", "--module", "nodenext", ...nodeTypes, "program.ts");
    const { served, local, replayed, sameClient } = JSON.parse(await run(folder, process.execPath, "program.js"));
    expect(served.seconds / 200).toBeCloseTo(1, 0);
    expect(local.seconds / 200).toBeCloseTo(1, 0);
    expect([replayed, sameClient]).toMatchObject([[{ task: "align" }], true]);
  });

  test("its commands find the running system", async () => {
    await run(folder, runcast, "run", "--data", "data", "--task", "nap", "--", "sleep", "0");
    const api = apiOf(JSON.parse(readFileSync(join(folder, "data/endpoints.json"), "utf8")));
    await api.settle();
    expect((await api.request("/")).status).toBe(200);
    expect(await run(folder, runcast, "status", "--data", "data")).toMatch(/default +nap +learning +- +1 /);
  });
});

test("the Python package installs from its folder, with its types", async () => {
  const venv = join(outside, "venv");
  createVenv(venv);
  await run(outside, join(venv, "bin/pip"), "install", `${join(source, "packages/python-client")}[redis]`);
  const program = `
import importlib.resources, runcast
print(importlib.resources.files(runcast).joinpath("py.typed").is_file())
print(runcast.Client(redis="redis://127.0.0.1:${await freePort()}").predict_seconds({"task": "align"}, fallback=60))`;
  expect(await run(outside, join(venv, "bin/python"), "-c", program)).toBe("True\n60\n");
});
