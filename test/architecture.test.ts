import { existsSync, readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };

/** A workspace imports only from the layers below its own, so there can be no ring between workspaces. */
const LAYERS = [
  ["cli", "library"],
  ["collector", "trainer", "predictor"],
  ["store", "studies", "dashboard"],
  ["service-kit", "evaluation"],
  ["decisions"],
  ["planning", "importers", "client", "waits"],
  ["model"],
  ["learners", "contract", "redis"],
];

/** The same for the model's folders, from the highest down. */
const MODEL_LAYERS = [
  ["engine"],
  ["state"],
  ["limits", "workflow-runs"],
  ["learner", "context"],
  ["level", "calibration", "machines", "familiarity"],
  ["features"],
  ["numbers"],
];

/** These are handed the clock and the seed, so that a replay gives what the live services gave. */
const PURE = ["learners", "model", "planning", "waits", "decisions"];
const IO_MODULES = /^(node:(fs|net|http|https|os|child_process|worker_threads|timers)\b|ioredis|kafkajs|bullmq)/;
const CLOCK_OR_CHANCE = /\bDate\.now\(|new Date\(\)|performance\.now\(|Math\.random\(|process\.env\b/;

const IMPORT = /(?:^(?:import|export)\b[^;"]*?\bfrom |^import |\bimport\()"([^"]+)"/gm;

const layerOf = (name: string) => LAYERS.findIndex((layer) => layer.includes(name));

/** What is left once every import that nothing leads to, or that leads nowhere further, has been peeled away. */
function importsInRings(edges: [importer: string, imported: string][]): [string, string][] {
  const importers = new Set(edges.map(([importer]) => importer));
  const imported = new Set(edges.map(([, target]) => target));
  const left = edges.filter(([importer, target]) => imported.has(importer) && importers.has(target));
  return left.length === edges.length ? left : importsInRings(left);
}

const workspaces = ["packages", "services"]
  .flatMap((root) => readdirSync(root).map((name) => ({ name, folder: join(root, name) })))
  .filter(({ folder }) => existsSync(join(folder, "package.json")) && existsSync(join(folder, "src")));

describe.each(workspaces)("$folder", ({ name, folder }) => {
  const sources = readdirSync(join(folder, "src"), { recursive: true, encoding: "utf8" })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => join(folder, "src", file))
    .map((file) => ({ file, text: readFileSync(file, "utf8") }));
  const imports = sources.flatMap(({ file, text }) =>
    [...text.matchAll(IMPORT)].map((match) => ({ file, from: match[1]! })),
  );
  const packageOf = (from: string) => from.split("/", from.startsWith("@") ? 2 : 1).join("/");

  test("imports only from lower layers", () => {
    expect(layerOf(name), "its place in LAYERS").toBeGreaterThanOrEqual(0);
    const upward = imports.filter(
      ({ from }) => from.startsWith("@runcast/") && layerOf(from.split("/")[1]!) <= layerOf(name),
    );
    const sideways = imports.filter(({ file, from }) => {
      const target = join(dirname(file), from);
      return from.startsWith(".") && !target.startsWith(`${folder}/`) && target !== "package.json";
    });
    expect([...upward, ...sideways]).toEqual([]);
  });

  test("has no ring of imports, not even of types", () => {
    const inside = imports.filter(({ from }) => from.startsWith("."));
    expect(importsInRings(inside.map(({ file, from }) => [file, join(dirname(file), from)]))).toEqual([]);
  });

  test("declares what it imports", () => {
    const own = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).dependencies;
    const declared = Object.keys({ ...own, ...manifest.dependencies, ...manifest.devDependencies });
    const named = imports.filter(({ from }) => !from.startsWith(".") && !isBuiltin(from));
    expect(named.filter(({ from }) => !declared.includes(packageOf(from)))).toEqual([]);
  });

  if (name === "model") {
    test("imports only from lower folders", () => {
      const folderOf = (file: string) => dirname(file).split("/")[3];
      const rankOf = (file: string) => MODEL_LAYERS.findIndex((layer) => layer.includes(folderOf(file)!));
      const upward = imports.filter(({ file, from }) => {
        const target = join(dirname(file), from);
        if (!from.startsWith(".") || file.endsWith("src/index.ts") || !folderOf(target)) return false;
        return folderOf(file) !== folderOf(target) && (rankOf(file) < 0 || rankOf(target) <= rankOf(file));
      });
      expect(upward).toEqual([]);
    });
  }

  if (PURE.includes(name)) {
    test("does no I/O, and reads neither the clock nor chance", () => {
      expect(imports.filter(({ from }) => IO_MODULES.test(from))).toEqual([]);
      expect(sources.filter(({ text }) => CLOCK_OR_CHANCE.test(text)).map(({ file }) => file)).toEqual([]);
    });
  }
});
