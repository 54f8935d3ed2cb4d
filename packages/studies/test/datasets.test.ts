import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readTable } from "@runcast/importers";
import { Predictor } from "@runcast/model";
import { afterAll, describe, expect, test } from "vitest";
import { DatasetSampler, datasetFeatures } from "../src/datasets/index.ts";
import { history } from "./histories.ts";

const folder = mkdtempSync(join(tmpdir(), "runcast-datasets-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name: string, text: string) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

async function contents(path: string) {
  const { columns, rows } = await readTable(path);
  const cells = [];
  for await (const row of rows) cells.push(row.cells);
  return { columns, cells };
}

const CSV = "age,city,__proto__\n31,Oslo,1.5\n?,7,\n45,Rome,2e3\n";
const ARFF = String.raw`@relation r
@attribute 'the age' numeric
@attribute code {1,2}
@attribute note {'it\'s, ok','?'}
@data
31,1,'it\'s, ok'
?,2,'?'
{0 5}
`;

describe("features", () => {
  test.each([
    ["clean", CSV],
    ["European", "Survey\n\nage;city;__proto__\r\n31;Oslo;1,5\r\nNA;7;\r\n;;\r\n45;Rome;2.000\r\n"],
    ["with a stray cell", "age,city,__proto__\n31,Oslo,1.5\n#REF!,7,\n45,Rome,2e3\n"],
    ["with a separator ending each line", "age,city,__proto__,\n31,Oslo,1.5,\n?,7,,\n45,Rome,2e3,\n"],
  ])("of a CSV file, %s", async (_, text) => {
    expect(await datasetFeatures(file("a.csv", text))).toEqual({
      bytes: text.length,
      rows: 3,
      numericColumns: 2,
      categoricalColumns: 1,
      "has.age": 1,
      "has.city": 1,
      "has.__proto__": 1,
    });
  });

  test("of an ARFF file follow its declarations", async () => {
    const features = await datasetFeatures(file("a.arff", ARFF));
    expect(features).toMatchObject({ rows: 3, numericColumns: 1, categoricalColumns: 2, "has.the age": 1 });
  });

  test("are understood by a model whose history spelled out its zeros", async () => {
    const runs = history(60, (_, at) => ({
      durationSeconds: at % 4 === 0 ? 1 : 50,
      inputs: { "has.age": 1, "has.photo": at % 4 === 0 ? 0 : 1 },
    }));
    const inputs = await datasetFeatures(file("a.csv", CSV));
    const { seconds, warnings } = Predictor.fromHistory(runs).predict({ workflow: "default", task: "work", inputs });
    expect(seconds).toBeLessThan(2);
    expect(JSON.stringify(warnings)).not.toContain("has.photo");
  });

  test("of the user's own come from the same pass", async () => {
    const module = file(
      "cities.mjs",
      "export default () => { const seen = new Set(); return { row: (cells) => seen.add(cells[1]), finish: () => ({ cities: seen.size }) } }",
    );
    expect(await datasetFeatures(file("a.csv", CSV), { extractor: [module] })).toMatchObject({ rows: 3, cities: 3 });
  });

  test.each([
    ["none.mjs", "export const a = 1", "must export a function as default"],
    ["nan.mjs", "export default () => ({ finish: () => ({ ratio: 0 / 0 }) })", "gave unusable features: ratio"],
    ["throws.mjs", "export default () => ({ row() { throw new Error('oops') } })", "throws.mjs failed: oops"],
  ])("a faulty extractor is named: %s", async (name, code, message) => {
    await expect(datasetFeatures(file("a.csv", CSV), { extractor: [file(name, code)] })).rejects.toThrow(message);
  });
});

describe("samples", () => {
  const OPTIONS = { maxRows: 100, columnChance: 0.5, seed: 1 };

  test.each([
    ["a.arff", ARFF],
    ["a.csv", 'name;note\nAda;"a, ""b""\nc"\nBob;\n'],
  ])("of all of %s read back as the original", async (name, text) => {
    const original = await contents(file(name, text));
    const options = { ...OPTIONS, columnChance: 1, minRows: original.cells.length };
    const sampler = await DatasetSampler.open(file(name, text), options);
    const copy = await contents(file(`sample.${sampler.format}`, sampler.next()));
    expect(copy.columns).toEqual(original.columns);
    expect(new Set(copy.cells)).toEqual(new Set(original.cells));
  });

  test("vary in rows and columns within their bounds, and keep the class", async () => {
    const rows = Array.from({ length: 500 }, (_, at) => `${at},${at},${at},${at}\n`);
    const sampler = await DatasetSampler.open(file("a.csv", `a,b,c,class\n${rows.join("")}`), {
      ...OPTIONS,
      minRows: 10,
    });
    const samples = Array.from({ length: 100 }, () => sampler.next().trim().split("\n"));
    const counts = samples.map((lines) => lines.length - 1);
    expect(new Set(samples.map(([header]) => header))).toEqual(
      new Set(["a", "b", "c", "a,b", "a,c", "b,c", "a,b,c"].map((names) => `${names},class`)),
    );
    expect(counts.every((count) => count >= 10 && count <= 100)).toBe(true);
    expect(Math.max(...counts) - Math.min(...counts)).toBeGreaterThan(70);
    expect(samples.flat().some((line) => Number.parseInt(line) > 400)).toBe(true);
  });

  test("an unknown column is refused with the known ones", async () => {
    const opening = DatasetSampler.open(file("a.csv", CSV), { ...OPTIONS, keep: ["town"] });
    await expect(opening).rejects.toThrow('has no column "town". It has: age, city');
  });
});
