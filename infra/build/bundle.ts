import { cpSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import manifest from "../../package.json" with { type: "json" };
import { bundleDashboard } from "./dashboard.ts";
import { writeDeclarations } from "./declarations.ts";

/** Every `NAME.worker.ts` becomes `dist/NAME.worker.js`, beside the code that starts it. */
function workerEntries(): Record<string, string> {
  const files = ["packages", "services"].flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: "utf8" }).map((file) => join(root, file)),
  );
  const workers = files.filter((file) => file.endsWith(".worker.ts") && !file.includes("node_modules"));
  return Object.fromEntries(workers.map((file) => [basename(file, ".ts"), file]));
}

rmSync("dist", { recursive: true, force: true });

// Workspace code is bundled because an install from git or a tarball does not link workspaces.
await build({
  entryPoints: {
    runcast: "packages/cli/src/main.ts",
    client: "packages/client/src/index.ts",
    library: "packages/library/src/index.ts",
    ...workerEntries(),
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys(manifest.dependencies),
  logLevel: "warning",
});
cpSync("packages/store/src/lua", "dist/lua", { recursive: true });
await bundleDashboard();
writeDeclarations();
