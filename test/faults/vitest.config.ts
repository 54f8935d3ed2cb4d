import { defineConfig } from "vitest/config";

/** The long fault run, which `npm test` leaves out. */
export default defineConfig({
  test: { include: ["test/faults/*.long.ts"], testTimeout: 3_600_000, hookTimeout: 600_000, bail: 1 },
});
