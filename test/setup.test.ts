import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ensurePrograms, findProgram } from "../infra/local/programs.ts";
import { temporaryFolder } from "./support/system.ts";

// A PATH with one package manager, which only writes down what it is asked.
let bin: string;
beforeEach(() => {
  bin = temporaryFolder();
  writeFileSync(join(bin, "apt-get"), `#!/bin/sh\necho "$@" >>"${bin}/asked"`, { mode: 0o755 });
  symlinkSync(findProgram("env")!, join(bin, "env"));
  vi.stubEnv("PATH", bin);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  rmSync(bin, { recursive: true });
});

test("root installs only what is missing, and says so", () => {
  vi.spyOn(process, "getuid").mockReturnValue(0);
  const said = vi.spyOn(console, "error").mockReturnValue();
  ensurePrograms("env", "mvn", "redis-server");
  expect(readFileSync(join(bin, "asked"), "utf8")).toMatch(/^update.*\ninstall .*recommends maven redis-server\n$/);
  expect(said).toHaveBeenCalledWith(expect.stringContaining("Missing: mvn, redis-server"));
});

test("a user who may not install is given the one command to run", () => {
  vi.spyOn(process, "getuid").mockReturnValue(1000);
  expect(() => ensurePrograms("redis-server")).toThrow(/sudo apt-get update.* && sudo apt-get install .* redis-server/);
});
