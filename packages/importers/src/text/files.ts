import { lstat, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { STANDARD_INPUT } from "./source.ts";

const byNameAndNumber = new Intl.Collator("en", { numeric: true }).compare;

/** `run-9` comes before `run-10`, since a history without times has no other order than that of its files. */
export function inNameOrder(paths: string[]): string[] {
  return paths.toSorted().sort(byNameAndNumber);
}

/** The files under a folder in a fixed order, without hidden ones; `undefined` if the path is no folder. */
export async function filesUnder(path: string): Promise<string[] | undefined> {
  if (path === STANDARD_INPUT || !(await stat(path).catch(() => undefined))?.isDirectory()) return undefined;
  const files: string[][] = [];
  for (const name of inNameOrder(await readdir(path))) {
    if (name.startsWith(".")) continue;
    const child = join(path, name);
    // Links to folders are not followed, since they can form a loop.
    if ((await lstat(child)).isDirectory()) files.push((await filesUnder(child)) ?? []);
    else if ((await stat(child).catch(() => undefined))?.isFile()) files.push([child]);
  }
  return files.flat();
}
