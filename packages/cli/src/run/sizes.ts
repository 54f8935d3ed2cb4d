import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** The size of a file, or of all the files in a folder. Unknown for a pipe, or for what cannot be read. */
export function bytesAt(path: string): number | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) return stats.isFile() ? stats.size : undefined;
    // Engines stage files as links, so those count. Links to folders do not: they can form a loop.
    const sizes = readdirSync(path, { withFileTypes: true }).map((entry) => {
      const member = join(path, entry.name);
      if (entry.isDirectory()) return bytesAt(member);
      const target = statSync(member, { throwIfNoEntry: false });
      return target?.isFile() ? target.size : 0;
    });
    return sumIfKnown(sizes);
  } catch {
    return undefined;
  }
}

/** A partial sum would teach the model a wrong size. */
export function sumIfKnown(amounts: (number | undefined)[]): number | undefined {
  return amounts.every((amount) => amount !== undefined) ? amounts.reduce((sum, amount) => sum + amount, 0) : undefined;
}
