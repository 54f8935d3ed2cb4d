import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apiDocuments } from "../infra/api/documents.ts";
import { pythonTools } from "../infra/local/python-tools.ts";

test.each(apiDocuments())("%s is current", (path, text) => {
  expect(readFileSync(path, "utf8"), "run `npm run schemas`").toBe(text);
});

test("the generated Python loads, and knows which fields are required", () => {
  const program =
    "import runcast; print(sorted(runcast.Event.__required_keys__), 'usage' in runcast.Event.__optional_keys__)";
  const output = execFileSync(join(pythonTools(), "python"), ["-c", program], {
    cwd: "packages/python-client/src",
    encoding: "utf8",
  });
  expect(output).toBe("['id', 'task'] True\n");
});
