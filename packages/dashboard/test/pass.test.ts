import { expect, test } from "vitest";
import { issuePass, isValidPass, PASS_SECONDS } from "../src/index.ts";

const TOKEN = "a-token-of-some-length";

test("a pass holds for its own kind and token, until it expires", () => {
  const issuedAgo = (seconds: number) => issuePass("link", TOKEN, Date.now() - 1000 * seconds);
  expect(isValidPass("link", TOKEN, issuedAgo(PASS_SECONDS.link - 60))).toBe(true);
  expect(isValidPass("link", TOKEN, issuedAgo(PASS_SECONDS.link + 1))).toBe(false);
  expect(isValidPass("session", TOKEN, issuedAgo(0))).toBe(false);
  expect(isValidPass("link", `${TOKEN}2`, issuedAgo(0))).toBe(false);
});

test("a pass that was altered, or is none, does not hold", () => {
  const pass = issuePass("link", TOKEN);
  for (const other of [`9${pass.slice(1)}`, pass.slice(0, -1), `${pass}0`, "", "é", undefined, [pass]]) {
    expect(isValidPass("link", TOKEN, other)).toBe(false);
  }
});
