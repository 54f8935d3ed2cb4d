import { readFileSync } from "node:fs";
import { build } from "esbuild";

const SOURCE = "packages/dashboard/src/browser";
const BUNDLED_PACKAGES = ["preact", "uplot"];

/** The pages, with their libraries inside, so that the browser asks nothing of any other host. */
export async function bundleDashboard(): Promise<void> {
  const licences = BUNDLED_PACKAGES.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
  await build({
    entryPoints: ["index.html", "icon.svg", "main.tsx"].map((file) => `${SOURCE}/${file}`),
    outdir: "dist/dashboard",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    loader: { ".html": "copy", ".svg": "copy" },
    footer: { js: `/*\n${licences.join("\n")}*/` },
    logLevel: "warning",
  });
}
