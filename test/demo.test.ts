import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { freePort } from "../infra/local/server.ts";
import { temporaryFolder } from "./support/system.ts";

test("the demo shows the slowdown, the drift, the retrain and the recovery, and leaves nothing behind", async () => {
  const folder = temporaryFolder();
  const env = { ...process.env, TMPDIR: folder, RUNCAST_REDIS_URL: `redis://127.0.0.1:${await freePort()}` };
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "infra/demo/main.ts"], { env });

  expect(stdout).toMatch(/SLOWDOWN.*DRIFT.*RETRAINED.*RECOVERED/s);
  const [, asItHit, atTheEnd] = /^compress +\S+% +(\S+)% +(\S+)%/m.exec(stdout)!.map(Number);
  expect(asItHit).toBeGreaterThan(40);
  expect(atTheEnd).toBeLessThan(15);
  expect(readdirSync(folder).filter((name) => name.startsWith("runcast"))).toEqual([]);
  rmSync(folder, { recursive: true });
});
