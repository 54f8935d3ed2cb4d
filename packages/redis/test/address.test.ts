import { expect, test } from "vitest";
import { describeAddress, parseAddress } from "../src/index.ts";

test.each([
  ["redis://host", { nodes: [{ host: "host", port: 6379 }], kind: undefined, db: 0, tls: undefined }],
  ["rediss://me:p%40ss,w@rd@[::1]:7/2", { nodes: [{ host: "::1", port: 7 }], password: "p@ss,w@rd", db: 2, tls: {} }],
  ["redis://:secret@a:1,b:2", { nodes: [{ port: 1 }, { port: 2 }], kind: "cluster", username: undefined }],
  [
    "redis+sentinel://me:secret@a,b:2/main/3?sentinelPassword=other",
    {
      nodes: [{ port: 26379 }, { port: 2 }],
      kind: "sentinel",
      username: "me",
      db: 3,
      sentinel: { primaryName: "main", password: "other" },
    },
  ],
])("reads %s", (text, address) => expect(parseAddress(text)).toMatchObject(address));

test.each([
  "host:6379",
  "http://host",
  "redis://",
  "redis://a,",
  "redis://a:port",
  "redis://a/db",
  "redis+sentinel://a",
])("refuses %s", (text) => expect(parseAddress(text)).toBeUndefined());

test("describes an address without its passwords", () => {
  expect(describeAddress(parseAddress("redis+sentinel://:one@a:1,b:2/main?sentinelPassword=two")!)).toBe("a:1,b:2");
});
