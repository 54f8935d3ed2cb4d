import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

/** The built page, and the headers under which it can run its own script and style and nothing else. */
export function loadPage(): { html: string; headers: Record<string, string> } {
  const html = readFileSync(new URL("dashboard/index.html", import.meta.url), "utf8");
  const hashOf = (tag: string) => {
    const content = new RegExp(`<${tag}[^>]*>(.*?)</${tag}>`, "s").exec(html)![1]!;
    return `'sha256-${createHash("sha256").update(content).digest("base64")}'`;
  };
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf("script")}`,
    `style-src ${hashOf("style")}`,
    "img-src data:",
    "connect-src 'self'",
    ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ];
  const headers = {
    "content-security-policy": policy.join("; "),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
  };
  return { html, headers };
}
