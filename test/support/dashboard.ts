import { dashboardLink } from "@runcast/dashboard";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { launchChromium } from "../../infra/local/chromium.ts";
import { illegibleText } from "./legibility.ts";
import { type System, startUp, type UpOptions } from "./system.ts";

const VIEWS = [
  { width: 390, media: "screen", colorScheme: "dark" },
  { width: 700, media: "print", colorScheme: "dark" },
  { width: 800, media: "screen", colorScheme: "light" },
  { width: 1280, media: "screen", colorScheme: "light" },
] as const;

/** A running system and a signed-in Chromium page for the tests of one file. Any fault in the page fails its test. */
export function useDashboard(options: () => UpOptions | Promise<UpOptions> = () => ({})) {
  /** Errors, breaches of the content security policy, dialogs, and requests to any other host. */
  const faults: string[] = [];
  const dashboard = {
    system: undefined as System,
    browser: undefined as Browser,
    page: undefined as Page,
    shows: (text: string | RegExp) => dashboard.page.getByText(text).first().waitFor(),
    open: async (route: string) => {
      await dashboard.page.goto("about:blank");
      await dashboard.page.goto(`${dashboard.system.http}/#/${route}`);
    },
    /** On a phone in the dark, on paper, and in two windows. */
    async expectLegible(): Promise<void> {
      const { page } = dashboard;
      for (const { width, ...media } of VIEWS) {
        await page.setViewportSize({ width, height: 800 });
        await page.emulateMedia(media);
        await expect.poll(() => illegibleText(page), { message: `${width} px`, timeout: 20_000 }).toEqual([]);
      }
    },
  };

  beforeAll(async () => {
    const upOptions = await options();
    const [system, browser] = await Promise.all([startUp(upOptions), launchChromium()]);
    const page = await (await browser.newContext()).newPage();
    Object.assign(dashboard, { system, browser, page });
    page.context().setDefaultTimeout(60_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load")) faults.push(message.text());
    });
    page.on("request", (request) => request.url().startsWith(system.http) || faults.push(request.url()));
    await page.goto(dashboardLink(system));
  });
  afterEach(() => expect(faults.splice(0)).toEqual([]));
  afterAll(() => Promise.all([dashboard.browser.close(), dashboard.system.stop()]));
  return dashboard;
}
