import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { STANDARD_INPUT } from "./source.ts";

/** The files under a folder in a fixed order, without hidden ones; `undefined` if the path is no folder. */
export async function filesUnder(path: string): Promise<string[] | undefined> {
  if (path === STANDARD_INPUT || !(await stat(path).catch(() => undefined))?.isDirectory()) return undefined;
  const entries = await readdir(path, { withFileTypes: true });
  const files: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith(".")) continue;
    const child = join(path, entry.name);
    // Links to folders are not followed, since they can form a loop.
    if (entry.isDirectory()) files.push((await filesUnder(child)) ?? []);
    else if ((await stat(child).catch(() => undefined))?.isFile()) files.push([child]);
  }
  return files.flat();
}
