import type { LimitAdvice } from "@runcast/client";
import { groupBy, sum } from "@runcast/model";
import { type Run, typeOf, type Workload } from "./workload.ts";

const RULE_OF_THUMB = 1.2;
const RESOURCES = [
  { name: "time", field: "seconds", usedBy: (run: Run) => run.durationSeconds },
  { name: "memory", field: "memoryBytes", usedBy: (run: Run) => run.usage?.peakMemoryBytes },
] as const;

/** Runcast's limits against the largest use seen plus 20%, on the hidden runs. `advice` follows `hidden`. */
export function compareLimits({ seen, hidden }: Workload, advice: LimitAdvice[]) {
  const types = [...groupBy(seen, typeOf)];
  return RESOURCES.map(({ name, field, usedBy }) => {
    const largest = new Map(
      types.map(([type, runs]) => [type, runs.reduce((most, run) => Math.max(most, usedBy(run) ?? 0), 0)]),
    );
    const cases = hidden.flatMap((run, at) => {
      const [used, advised] = [usedBy(run), advice[at]![field]];
      if (used === undefined || advised === null) return [];
      return { used, advised, byRule: RULE_OF_THUMB * (largest.get(typeOf(run)) ?? 0) };
    });
    return {
      resource: name,
      runs: cases.length,
      exceeded: cases.filter(({ used, advised }) => used > advised).length,
      exceededByRule: cases.filter(({ used, byRule }) => used > byRule).length,
      reserved: sum(cases.map(({ advised }) => advised)),
      reservedByRule: sum(cases.map(({ byRule }) => byRule)),
    };
  });
}
