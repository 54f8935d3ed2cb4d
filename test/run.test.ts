import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventSchema } from "@runcast/contract";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { ensurePrograms } from "../infra/local/programs.ts";
import { freePort } from "../infra/local/server.ts";
import { RUNCAST, temporaryFolder } from "./support/system.ts";

const RUN = [RUNCAST, "run", "--task", "work"];
const TO_FILE = ["--out", "events.jsonl"];

let cwd: string;
beforeEach(() => {
  cwd = temporaryFolder();
});
afterEach(() => rmSync(cwd, { recursive: true }));

const wrapped = (options: string[], script: string) => [...RUN, ...options, "--", "sh", "-c", script];

function run(options: string[], script: string, extra = {}) {
  return spawnSync(process.execPath, wrapped([...TO_FILE, ...options], script), { cwd, encoding: "utf8", ...extra });
}

function onlyEvent(file = "events.jsonl") {
  return eventSchema.parse(JSON.parse(readFileSync(join(cwd, file), "utf8")));
}

describe("the command is untouched", () => {
  test("streams, binary data and the exit code pass through", () => {
    const input = Buffer.from([0, 255, 13, 10, 128]);
    const done = run([], "cat; echo trouble >&2; exit 7", { input, encoding: "buffer" });
    expect([done.status, done.stdout, String(done.stderr)]).toEqual([7, input, "trouble\n"]);
    expect(onlyEvent()).toMatchObject({ status: "failed", endReason: "error" });
  });

  test("arguments reach it as they are, and are not recorded", () => {
    const args = ["--task", "$HOME; *", "--", "--version", "--password=hunter2", ""];
    const done = spawnSync(process.execPath, [...RUN, ...TO_FILE, "--", "printf", "<%s>", ...args], { cwd });
    expect(String(done.stdout)).toBe(args.map((arg) => `<${arg}>`).join(""));
    expect(readFileSync(join(cwd, "events.jsonl"), "utf8")).not.toContain("hunter2");
  });

  test("descriptors past the standard three stay open", () => {
    const done = run([], "echo side >&3", { stdio: ["pipe", "pipe", "pipe", "pipe"] });
    expect(done.output[3]).toBe("side\n");
  });

  test.each(["TERM", "KILL", "PIPE", "USR1"])("death by SIG%s is passed on", (name) => {
    expect(run([], `kill -${name} $$`).signal).toBe(`SIG${name}`);
    expect(onlyEvent().status).toBe("failed");
  });

  test.each([
    ["SIGTERM", "cancelled"],
    ["SIGINT", "cancelled"],
    ["SIGUSR1", "succeeded"],
  ] as const)("%s reaches it, and a tidy exit then counts as %s", async (signal, status) => {
    const script = "trap 'echo caught; exit 0' TERM INT USR1; echo ready; while :; do sleep 0.05; done";
    // Detached, so that it is not in the foreground of the terminal that runs the tests.
    const child = spawn(process.execPath, wrapped(TO_FILE, script), { cwd, detached: true });
    await once(child.stdout, "data");
    child.kill(signal);
    const [[output], [exitCode]] = await Promise.all([once(child.stdout, "data"), once(child, "exit")]);
    expect([String(output), exitCode, onlyEvent().status]).toEqual(["caught\n", 0, status]);
  });

  test("a terminal's Ctrl-C reaches it once", () => {
    ensurePrograms("python3");
    const terminal = `
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
seen = b""
while b"ready" not in seen: seen += os.read(terminal, 99)
os.write(terminal, b"\\x03")
os.waitpid(pid, 0)`;
    const counter = `let count = 0;
      process.on("SIGINT", () => count++ || setTimeout(() => process.exit(fs.writeFileSync("count", String(count))), 500));
      console.log("ready"); setInterval(() => {}, 1000)`;
    const command = [process.execPath, ...RUN, ...TO_FILE, "--", process.execPath, "-e", counter];
    spawnSync("python3", ["-c", terminal, ...command], { cwd });
    expect([readFileSync(join(cwd, "count"), "utf8"), onlyEvent().status]).toEqual(["1", "cancelled"]);
  });

  test("a missing program ends as in a shell, with no event", () => {
    const done = spawnSync(process.execPath, [...RUN, ...TO_FILE, "--", "no-such-program"], { cwd, encoding: "utf8" });
    expect([done.status, done.stderr]).toEqual([127, "runcast: no-such-program: command not found\n"]);
    expect(existsSync(join(cwd, "events.jsonl"))).toBe(false);
  });

  test("it runs when Runcast is down, and the event is kept", async () => {
    const down = { RUNCAST_URL: `http://127.0.0.1:${await freePort()}`, RUNCAST_TOKEN: "secret-token" };
    const env = { ...process.env, ...down, XDG_STATE_HOME: cwd };
    const done = spawnSync(process.execPath, wrapped([], "echo done"), { cwd, env, encoding: "utf8" });
    expect([done.status, done.stdout]).toEqual([0, "done\n"]);
    expect(done.stderr).toContain(`runcast import ${join(cwd, "runcast/unsent.jsonl")}`);
    expect(done.stderr).not.toContain("secret-token");
    expect(onlyEvent("runcast/unsent.jsonl").status).toBe("succeeded");
  });
});

describe("the event", () => {
  test.runIf(process.platform === "linux")("measures the grandchildren too, and not the wrapper", () => {
    const work = `const held = Buffer.alloc(300e6, 1); fs.writeFileSync("/dev/null", held);
      while (process.cpuUsage().user < 300000); setTimeout(() => fs.writeFileSync("own.json", JSON.stringify(process.resourceUsage())), 700)`;
    run([], `"${process.execPath}" -e '${work}'; true`);
    const own = JSON.parse(readFileSync(join(cwd, "own.json"), "utf8"));
    const { usage, durationSeconds } = onlyEvent();
    expect(durationSeconds).toBeGreaterThan(1);
    expect(Math.abs(usage!.userCpuSeconds! - own.userCPUTime / 1e6)).toBeLessThan(0.06);
    expect(usage!.peakMemoryBytes! / (own.maxRSS * 1024)).toBeCloseTo(1, 1);
    expect(usage!.writeBytes! / 300e6).toBeCloseTo(1, 3);
  });

  test.runIf(process.platform === "linux")("leaves the wrapper's own reads out", () => {
    run([], "head -c 5000000 /dev/zero >/dev/null; sleep 0.5");
    expect(onlyEvent().usage!.readBytes! / 5e6).toBeCloseTo(1, 1);
  });

  test("types inputs, and sums the sizes of files and folders", () => {
    mkdirSync(join(cwd, "folder/inner"), { recursive: true });
    writeFileSync(join(cwd, "folder/inner/a"), "12345");
    writeFileSync(join(cwd, "b"), "123");
    const inputs = ["n=1e3", "fast=true", "code=007", "query=a=b", "unset=", "constructor=x"];
    run([...inputs.flatMap((pair) => ["--input", pair]), "--input-file", "folder", "--input-file", "b"], "rm b");
    expect(onlyEvent().inputs).toEqual({ n: 1000, fast: true, code: "007", query: "a=b", constructor: "x", bytes: 8 });
  });

  test("takes bandwidth from files that exist before or after", () => {
    writeFileSync(join(cwd, "in"), "123456");
    run(["--transfer", "in", "--transfer", "out", "--transfer-seconds", "2"], "rm in; printf 1234 >out");
    expect(onlyEvent().usage).toMatchObject({ transferBytes: 10, bandwidthBytesPerSecond: 5 });
  });

  test("a kill at the time limit is a timeout", () => {
    run(["--limit-seconds", "0.1"], "sleep 0.1; kill -KILL $$");
    expect(onlyEvent()).toMatchObject({ status: "failed", endReason: "timeout", limits: { seconds: 0.1 } });
  });

  test.each([
    [["--input", "bytes"], "--input must look like NAME=VALUE"],
    [["--transfer-seconds", "2"], "needs the files"],
    [["--limit-seconds", "1h"], "--limit-seconds must be a number"],
    [["--workflow", ""], "workflow:"],
  ])("%j is refused before anything runs", (options, message) => {
    const done = run(options, "echo ran");
    expect([done.status, done.stdout]).toEqual([1, ""]);
    expect(done.stderr).toContain(message);
  });
});
