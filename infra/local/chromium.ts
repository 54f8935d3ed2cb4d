import { type Browser, chromium } from "playwright-core";
import { ensurePrograms, findProgram } from "./programs.ts";

/** The machine's own Chromium or Chrome, headless. */
export function launchChromium(): Promise<Browser> {
  const installed = () => ["chromium", "chromium-browser", "google-chrome"].map(findProgram).find(Boolean);
  if (!installed()) ensurePrograms("chromium");
  return chromium.launch({ executablePath: installed() });
}
