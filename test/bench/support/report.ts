import { loadavg } from "node:os";
import { parseArgs } from "node:util";
import Table from "cli-table3";

/** Each default can be changed by a flag of its name, such as `--runs 100`. */
export function sizesFromFlags<Name extends string>(defaults: Record<Name, number>): Record<Name, number> {
  const names = Object.keys(defaults) as Name[];
  const { values } = parseArgs({ options: Object.fromEntries(names.map((name) => [name, { type: "string" }])) });
  const sizes = { ...defaults };
  for (const name of names) {
    sizes[name] = Number(values[name] ?? defaults[name]);
    if (!(Number.isInteger(sizes[name]) && sizes[name] > 0)) throw new Error(`--${name} takes a whole number above 0`);
  }
  return sizes;
}

export const whole = (value: number) => Math.round(value).toLocaleString("en");
export const megabytes = (bytes: number) => whole(bytes / 1e6);

export function printTable(head: string[], rows: string[][]): void {
  const table = new Table({ head, style: { compact: true, head: [], border: [] } });
  table.push(...rows);
  console.log(table.toString());
}

export type Target = { what: string; value: number } & ({ atMost: number } | { atLeast: number });

/** Sets a failing exit code if any target is missed. */
export function judge(targets: Target[]): void {
  const rows = targets.map((target) => {
    const holds = "atMost" in target ? target.value <= target.atMost : target.value >= target.atLeast;
    if (!holds) process.exitCode = 1;
    const bound = "atMost" in target ? `at most ${target.atMost}` : `at least ${target.atLeast}`;
    return [target.what, target.value.toPrecision(3), bound, holds ? "holds" : "MISSED"];
  });
  printTable(["what", "measured", "target", ""], rows);
  console.log(`Load average over the last minute: ${loadavg()[0]!.toFixed(1)}`);
}
