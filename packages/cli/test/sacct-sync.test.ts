import { expect, test } from "vitest";
import { syncSacct } from "../src/engines/sacct-sync.ts";

test.each(["0", "30d"])("a sync refuses --every %s, which would call sacct without a pause", async (every) => {
  await expect(syncSacct([], { since: "1d", every })).rejects.toThrow("--every must be from 0.1s to a day");
});
