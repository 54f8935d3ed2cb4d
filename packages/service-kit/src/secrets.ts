import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Readers see the old file or the new one, never a part, and only the owner reads it. */
export function writePrivateFile(path: string, text: string): void {
  renameSync(writeDraft(path, text), path);
}

/** The secret kept in a file, generated on first use. Services that start together agree on it. */
export function storedSecret(path: string): string {
  if (!existsSync(path)) {
    const draft = writeDraft(path, randomBytes(24).toString("hex"));
    try {
      linkSync(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  const secret = readFileSync(path, "utf8").trim();
  if (!secret) throw new Error(`${path} is empty; delete it to have a new secret generated`);
  return secret;
}

function writeDraft(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  return draft;
}
