import { createHash } from "node:crypto";

type Known<T> = { [Name in keyof T]: Exclude<T[Name], undefined> };

/** The members that have a value, or `undefined` if none has. */
export function known<T extends Record<string, unknown>>(record: T): Known<T> | undefined {
  const kept: Record<string, unknown> = {};
  let isEmpty = true;
  for (const name in record) {
    if (record[name] === undefined) continue;
    kept[name] = record[name];
    isEmpty = false;
  }
  return isEmpty ? undefined : (kept as Known<T>);
}

/** The sum of the values that are known. Missing is never zero. */
export function total(values: (number | undefined)[]): number | undefined {
  return values.reduce((sum, value) => (value === undefined ? sum : (sum ?? 0) + value), undefined);
}

/** A stable id for what has none of its own. Changing it would make every earlier import count twice. */
export function digest(parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 20);
}

/** A task's parameters as inputs. Text is left out: it is mostly paths and command lines, and can hold secrets. */
export function numbersAndFlags(parameters: Record<string, unknown>): Record<string, number | boolean> {
  return Object.fromEntries(
    Object.entries(parameters).flatMap(([name, value]) => {
      return typeof value === "number" || typeof value === "boolean" ? [[`params.${name}`, value]] : [];
    }),
  );
}
