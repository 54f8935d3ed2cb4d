import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { apiDocuments } from "../infra/api/documents.ts";

test.each(apiDocuments())("%s is current", (path, text) => {
  expect(readFileSync(path, "utf8"), "run `npm run schemas`").toBe(text);
});
