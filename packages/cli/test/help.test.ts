import { expect, test } from "vitest";
import { program } from "../src/program.ts";

test("the help starts with the usual six commands, and has every command in a group", () => {
  const groups = program.helpInformation().split("\n\n").slice(3);
  const namesIn = (group: string) => Array.from(group.matchAll(/^ {2}(\S+)/gm), ([, name]) => name);
  expect(namesIn(groups[0]!)).toEqual(["replay", "up", "import", "config", "status", "savings"]);
  expect(namesIn(groups.at(-1)!)).toEqual(["help"]);
});
