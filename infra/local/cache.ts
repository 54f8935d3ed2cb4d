import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const CACHE_ROOT = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "runcast");

/**
 * A folder in the user's cache, filled once per recipe and shared by all clones.
 * It is published by a symbolic link: that is atomic, and unlike a rename it keeps a venv's paths valid.
 */
export function cachedFolder(name: string, recipe: string, fill: (folder: string) => void): string {
  const link = join(CACHE_ROOT, `${name}-${createHash("sha256").update(recipe).digest("hex").slice(0, 12)}`);
  if (existsSync(link)) return link;

  mkdirSync(CACHE_ROOT, { recursive: true });
  const folder = mkdtempSync(`${link}.`);
  try {
    fill(folder);
    symlinkSync(folder, link);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    const filledByAnotherProcess = existsSync(link);
    if (!filledByAnotherProcess) throw error;
  }
  return link;
}
