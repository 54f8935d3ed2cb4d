// Plain JavaScript with no imports from npm: this is what runs first on a fresh clone.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

function packagesOf(lockfile) {
  return existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, "utf8")).packages : {};
}

const installed = packagesOf("node_modules/.package-lock.json");
const lacking = Object.entries(packagesOf("package-lock.json")).some(
  ([path, { version, optional }]) =>
    path.includes("node_modules/") && !optional && (!installed[path] || installed[path].version !== version),
);

if (lacking) {
  console.error("Installing the npm packages with: npm ci");
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  process.exitCode = spawnSync("npm", ["ci", ...flags], { stdio: ["ignore", 2, 2] }).status ?? 1;
}
