import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // A system test file runs several processes of its own, so more workers than this only cause timeouts.
    maxWorkers: Math.max(2, Math.floor(availableParallelism() / 2)),
    projects: [
      { test: { name: "unit", include: ["{packages,services}/*/test/**/*.test.ts"], testTimeout: 120_000 } },
      {
        test: {
          name: "system",
          include: ["test/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
