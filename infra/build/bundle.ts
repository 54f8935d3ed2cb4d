import { chmodSync, cpSync, readdirSync, rmSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { transform } from "esbuild";
import { type Plugin, rollup } from "rollup";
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

const workspaceSource: Plugin = {
  name: "workspace source",
  resolveId: (name) => (name.startsWith("@runcast/") ? fileURLToPath(import.meta.resolve(name)) : null),
  async transform(source, file) {
    const loader = ({ ".ts": "ts", ".json": "json" } as const)[extname(file)] ?? "text";
    return (await transform(source, { loader, format: "esm", target: "node20", sourcefile: file })).code;
  },
};

rmSync("dist", { recursive: true, force: true });

// Workspace code is bundled because an install from git or a tarball does not link workspaces. Rollup does it because it
// keeps `const`. A bundle by esbuild has `var`, which V8 cannot treat as fixed, and predicts a tenth slower.
const bundle = await rollup({
  input: {
    runcast: "packages/cli/src/main.ts",
    client: "packages/client/src/index.ts",
    library: "packages/library/src/index.ts",
    ...workerEntries(),
  },
  external: (name) =>
    name.startsWith("node:") || Object.keys(manifest.dependencies).some((each) => `${name}/`.startsWith(`${each}/`)),
  plugins: [workspaceSource],
  onwarn: ({ message }) => {
    throw new Error(message);
  },
});
await bundle.write({ dir: "dist", format: "es", hoistTransitiveImports: false });
chmodSync("dist/runcast.js", 0o755);
cpSync("packages/store/src/lua", "dist/lua", { recursive: true });
await bundleDashboard();
writeDeclarations();
