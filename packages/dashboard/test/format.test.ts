import { expect, test } from "vitest";
import { duration } from "../src/format.ts";

test.each([
  [0, "0 s"],
  [0.0123, "12.3 ms"],
  [48.26, "48.3 s"],
  [173.4, "2 min 53 s"],
  [119.7, "2 min"],
  [3_599.8, "1 h"],
  [90_000, "1 d 1 h"],
  [null, "–"],
])("%s seconds read as %s", (seconds, text) => {
  expect(duration(seconds).replaceAll("\u00a0", " ")).toBe(text);
});
