import fc from "fast-check";
import { expect, test } from "vitest";
import { ExternalSort } from "../src/external-sort.ts";
import { HistoryImport } from "../src/index.ts";
import { jsonLines } from "./samples.ts";
import { folderOf } from "./support.ts";

test("the external sort agrees with a stable sort in memory, however often it spills", () => {
  const entries = fc.array(fc.tuple(fc.nat(9), fc.string({ unit: "binary" })), { maxLength: 300, size: "max" });
  const property = fc.property(entries, fc.constantFrom(1, 500, 1e6), (added, memoryCharacters) => {
    const sort = new ExternalSort<string>(memoryCharacters);
    for (const [key, text] of added) sort.add(key, text.repeat(100));
    expect([...sort.drain()]).toEqual(added.toSorted(([a], [b]) => a - b).map(([, text]) => text.repeat(100)));
    expect([...sort.drain()]).toEqual([]);
  });
  fc.assert(property, { seed: 4, numRuns: 30 });
});

const at = (minute: number) => new Date(Date.UTC(2026, 2, 14, 10, minute)).toISOString();
const run = (id: string, times = {}) => ({ id, task: "t", durationSeconds: 600, ...times });
const FILES = {
  "part-9": jsonLines([run("e"), run("c", { finishedAt: at(20) }), run("f"), run("b", { startedAt: at(5) })]),
  "part-10": jsonLines([run("g"), run("d", { finishedAt: at(20) }), run("a", { finishedAt: at(1) })]),
};

async function idsSent(names: string[], ids: string[] = []): Promise<string> {
  const folder = folderOf(FILES);
  const paths = names.map((name) => `${folder}/${name}`);
  for await (const { event } of new HistoryImport().readByFinishTime(paths)) ids.push(event.id);
  return ids.join("");
}

test("events are sent by finish time, and the untimed last, in whatever order the files are named", async () => {
  expect(await idsSent(["part-9", "part-10"])).toBe("abcdefg");
  expect(await idsSent(["part-10", "part-9"])).toBe("abcdefg");
  expect(await idsSent([""])).toBe("abcdefg");
});

test("a path that gives nothing fails the import after the other paths' events", async () => {
  const ids: string[] = [];
  await expect(idsSent(["absent", "part-10"], ids)).rejects.toThrow("no such file");
  expect(ids).toEqual(["a", "d", "g"]);
});
