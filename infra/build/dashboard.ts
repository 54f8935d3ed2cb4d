import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const SOURCE = "packages/dashboard/src/browser";
const BUNDLED_PACKAGES = ["preact", "uplot"];

/**
 * One file, with its libraries inside. The browser asks nothing of any other host, and someone who is signed out gets a
 * whole page with the refusal.
 */
export async function bundleDashboard(): Promise<void> {
  const licences = BUNDLED_PACKAGES.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
  const { outputFiles } = await build({
    entryPoints: [`${SOURCE}/main.tsx`],
    outdir: "dist",
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    loader: { ".svg": "dataurl" },
    footer: { js: `/*\n${licences.join("\n")}*/` },
    logLevel: "warning",
  });
  const output = (ending: string) => outputFiles.find(({ path }) => path.endsWith(ending))!.text;
  const assets = `<link rel="icon" href="data:image/svg+xml;base64,${readFileSync(`${SOURCE}/icon.svg`, "base64")}" />
<style>${output(".css")}</style>
<script type="module">${output(".js")}</script>`;
  const page = readFileSync(`${SOURCE}/index.html`, "utf8").replace("<!-- assets -->", () => assets);
  mkdirSync("dist/dashboard", { recursive: true });
  writeFileSync("dist/dashboard/index.html", page);
}
