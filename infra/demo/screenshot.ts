// Takes docs/dashboard.png: the demo's slowed task, once the demo has played.
import { dashboardLink } from "@runcast/dashboard";
import { launchChromium } from "../local/chromium.ts";
import { startThrowawaySystem } from "../local/runcast.ts";
import { SLOWDOWN } from "./history.ts";
import { play } from "./play.ts";

const system = await startThrowawaySystem();
const browser = await launchChromium();
try {
  for await (const { round } of play(system)) process.stderr.write(`\rround ${round}`);
  const page = await browser.newPage({ viewport: { width: 1200, height: 930 }, deviceScaleFactor: 1.5 });
  await page.goto(dashboardLink(system.endpoints));
  await page.getByRole("link", { name: SLOWDOWN.task }).click();
  await page.locator("canvas").last().waitFor();
  await page.screenshot({ path: "docs/dashboard.png" });
} finally {
  await browser.close();
  await system.remove();
}
