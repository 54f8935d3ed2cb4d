import type { Candidate } from "@runcast/store";
import { expect, test } from "vitest";
import { withGroupCommit } from "../src/group-commit.ts";

const chunk = (...texts: string[]) => texts.map((text) => ({ text }) as Candidate);

function recordingStore() {
  const sizes: number[] = [];
  const store = withGroupCommit(async (candidates) => {
    sizes.push(candidates.length);
    if (candidates.some(({ text }) => text === "breaks")) throw new Error("the disk is full");
    return { verdicts: candidates.map(({ text }) => (text === "old" ? "duplicate" : "accepted")), ticket: [] };
  });
  return { sizes, store };
}

test("chunks that wait together are stored together, up to a chunk's size, and each gets its own verdicts", async () => {
  const { sizes, store } = recordingStore();
  const large = chunk(...Array<string>(248).fill("new"));
  const stored = await Promise.all([store(chunk("new"), []), store(chunk("old", "new"), []), store(large, [])]);
  expect(sizes).toEqual([3, 248]);
  expect(stored.slice(0, 2).map(({ verdicts }) => verdicts)).toEqual([["accepted"], ["duplicate", "accepted"]]);
});

test("a failure reaches everyone in its group, and nobody after it", async () => {
  const { store } = recordingStore();
  const outcomes = await Promise.allSettled([store(chunk("new"), []), store(chunk("breaks"), [])]);
  expect(outcomes.map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  expect((await store(chunk("new"), [])).verdicts).toEqual(["accepted"]);
});
