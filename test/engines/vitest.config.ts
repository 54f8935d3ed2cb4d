import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/engines/*.real.ts"],
    // Each engine is several processes of its own, but spends much of its time waiting for jobs.
    maxWorkers: 2,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
