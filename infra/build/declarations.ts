import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const TYPES = "dist/types";

/** Writes the types of the public entry points. Workspace names mean nothing once installed, so they become paths. */
export function writeDeclarations(): void {
  execFileSync("node_modules/.bin/tsc", ["--project", "infra/build/tsconfig.json"], { stdio: "inherit" });
  const files = readdirSync(TYPES, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".d.ts"));
  for (const file of files.map((name) => join(TYPES, name))) {
    const text = readFileSync(file, "utf8")
      .replace(/"@runcast\/([\w-]+)"/g, `"${relative(dirname(file), TYPES)}/$1/src/index.ts"`)
      .replace(/("\.[^"]*)\.ts"/g, '$1.js"');
    writeFileSync(file, text);
  }
}
