import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["{packages,services}/*/test/**/*.test.ts"], testTimeout: 120_000 } },
      { test: { name: "system", include: ["test/**/*.test.ts"], testTimeout: 240_000, hookTimeout: 240_000 } },
    ],
  },
});
