import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These try thousands of runs or files, and take several seconds each. `npm run test:quick` leaves them out. */
const SLOW = [
  "packages/evaluation/test/drift.test.ts",
  "packages/importers/test/damage.test.ts",
  "packages/model/test/{hard-cases,predictor,present}.test.ts",
  "packages/planning/test/{closed-loop,workflow-runs}.test.ts",
];
const UNIT = ["{packages,services}/*/test/**/*.test.ts", "test/architecture.test.ts"];

export default defineConfig({
  test: {
    // A system test file runs several processes of its own, so more workers than this only cause timeouts.
    maxWorkers: Math.max(2, Math.floor(availableParallelism() / 2)),
    projects: [
      { test: { name: "quick", include: UNIT, exclude: SLOW, testTimeout: 120_000 } },
      {
        test: {
          name: "slow",
          include: SLOW,
          setupFiles: "packages/model/test/parameters.setup.ts",
          testTimeout: 120_000,
        },
      },
      {
        test: {
          name: "system",
          include: ["test/**/*.test.ts"],
          exclude: UNIT,
          globalSetup: "test/support/global-setup.ts",
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
