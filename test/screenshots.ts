// Takes the pictures in docs: a made-up pipeline's run under way, and the demo's slowed task once the demo has played.
import { dashboardLink } from "@runcast/dashboard";
import { SLOWDOWN } from "../infra/demo/history.ts";
import { play } from "../infra/demo/play.ts";
import { launchChromium } from "../infra/local/chromium.ts";
import { startThrowawaySystem } from "../infra/local/runcast.ts";
import { eventsUntilNow } from "./support/live-run.ts";
import { scatter } from "./support/runs.ts";

const STAGES = [
  { task: "PREPARE_GENOME", seconds: 420, once: true, after: [] },
  { task: "TRIMGALORE", seconds: 480, after: ["PREPARE_GENOME"] },
  { task: "FASTQC", seconds: 200, after: ["TRIMGALORE"] },
  { task: "STAR_ALIGN", seconds: 1_500, after: ["TRIMGALORE"] },
  { task: "MARK_DUPLICATES", seconds: 500, after: ["STAR_ALIGN"] },
  { task: "SALMON_QUANT", seconds: 420, after: ["MARK_DUPLICATES"] },
  { task: "MULTIQC", seconds: 360, once: true, after: ["SALMON_QUANT", "FASTQC"] },
];

const system = await startThrowawaySystem();
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 400 }, deviceScaleFactor: 1.5 });
  await page.goto(dashboardLink(system.endpoints));

  const slowness = ({ sample }) => 0.6 + 0.8 * scatter(sample + 1);
  const options = { stages: STAGES, samples: 10, slots: 5, waitSeconds: 20, slowness };
  const events = eventsUntilNow({ workflow: "rnaseq", earlierRuns: 6, share: 0.52, ...options });
  await system.client.publish(
    events.map(({ run, subject, ...event }) => ({
      ...event,
      run: run.replace("r", "batch-"),
      subject: subject?.replace("s", "sample-"),
    })),
  );
  await system.settle();
  await page.getByRole("link", { name: "batch-6" }).click();
  await page.locator(".timeline").waitFor();
  await page.screenshot({ path: "docs/run-page.png", fullPage: true });

  for await (const { round } of play(system)) process.stderr.write(`\rround ${round}`);
  await page.setViewportSize({ width: 1200, height: 960 });
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("link", { name: SLOWDOWN.task }).click();
  await page.locator("canvas").last().waitFor();
  await page.screenshot({ path: "docs/dashboard.png" });
} finally {
  await browser.close();
  await system.remove();
}
