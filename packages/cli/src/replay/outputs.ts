import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

export interface Output {
  addLine: (line: object) => void;
  /** Writes the text, or else the lines as JSON. */
  save: (text?: string) => void;
}

/** The files that were named, by flag. One that cannot be written fails now, and not after the work. */
export function openOutputs<Flag extends string>(
  paths: Record<Flag, string | undefined>,
  inputs: string[],
): Partial<Record<Flag, Output>> {
  const realOf = (path: string) => (existsSync(path) ? realpathSync(path) : resolve(path));
  const named = Object.entries<string | undefined>(paths).flatMap(([flag, path]) =>
    path === undefined ? [] : [{ flag, path }],
  );
  const taken = new Map(inputs.map((input) => [realOf(input), "the history"]));
  for (const { flag, path } of named) {
    const holder = taken.get(realOf(path));
    if (holder) throw new Error(`${flag} would overwrite ${holder} in ${path}`);
    taken.set(realOf(path), `the output of ${flag}`);
  }
  return Object.fromEntries(named.map(({ flag, path }) => [flag, open(path)])) as Partial<Record<Flag, Output>>;
}

function open(path: string): Output {
  writeFileSync(path, "");
  const lines: string[] = [];
  return {
    addLine: (line) => void lines.push(`${JSON.stringify(line)}\n`),
    save: (text) => writeFileSync(path, text ?? lines.join("")),
  };
}
