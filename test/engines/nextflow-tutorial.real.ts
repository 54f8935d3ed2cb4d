import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import type { Savings } from "@runcast/contract";
import { afterAll, beforeAll, expect, test } from "vitest";
import { addNextflow } from "./nextflow-site.ts";
import { openSite, type Site } from "./site.ts";

let site: Site;
beforeAll(async () => {
  site = await openSite();
  addNextflow(site);
});
afterAll(() => site?.close());

test("the tutorial's commands lead to a real cut, and to its saving", async () => {
  const blocks = readFileSync("docs/tutorial.md", "utf8").matchAll(/^```sh\n(.*?)^```$/gms);
  const [start, ...steps] = Array.from(blocks, ([, commands]) => commands);
  // The site's system stands in for the one that this would start.
  expect(start).toBe("npm start\n");
  mkdirSync(site.at("clone"));
  cpSync("examples/nextflow", site.at("clone/examples/nextflow"), { recursive: true });
  symlinkSync(resolve("dist"), site.at("clone/dist"));
  symlinkSync(site.system.dataDir, site.at("clone/.runcast"));
  site.remove("bin/runcast");

  const output = await site.sh(`cd clone\n${steps.join("")}`, { RUNCAST_DATA_DIR: undefined });
  expect(output).toContain("13 accepted");
  expect(output).not.toContain("WARN");

  const { summary, total } = await site.system.post<Savings>("/v1/savings", { workflow: "tutorial" });
  expect(total.made).toMatchObject({ attempts: 13, kills: 0 });
  expect(total.made.changed).toBeLessThan(13);
  expect(total.made.advisedByteSeconds).toBeLessThan(0.95 * total.made.ownByteSeconds);
  expect(total.made.advisedSeconds).toBeLessThan(0.95 * total.made.ownSeconds);
  // Once at the end of the run, and once from `runcast savings`.
  expect(output.replaceAll("\n", " ").split(summary)).toHaveLength(3);
});
