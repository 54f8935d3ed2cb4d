import { execFileSync } from "node:child_process";
import { dashboardLink, issuePass } from "@runcast/dashboard";
import { expect, test } from "vitest";
import { useDashboard } from "../support/dashboard.ts";
import { RUNCAST } from "../support/system.ts";

const dashboard = useDashboard();
const { shows, open } = dashboard;

const expiredLink = () =>
  `${dashboard.system.http}/open?pass=${issuePass("link", dashboard.system.token, Date.now() - 3_700_000)}`;

async function signInWith(secret: string): Promise<void> {
  await dashboard.page.getByLabel("The link, or the token").fill(secret);
  await dashboard.page.keyboard.press("Enter");
}

test("the printed link opens an empty dashboard, and leaves no secret in the address or the page", async () => {
  const { page, system } = dashboard;
  await page.context().clearCookies();
  const response = await page.goto(/Dashboard: (\S+)/.exec(system.process.output)![1]!);
  await shows("No runs yet");
  expect(page.url()).toBe(`${system.http}/`);
  expect(system.process.output + (await page.content())).not.toContain(system.token);
  expect(await page.evaluate("document.cookie")).toBe("");
  expect(response!.headers()).toMatchObject({
    "referrer-policy": "no-referrer",
    "content-security-policy": expect.stringContaining("default-src 'none'"),
  });
  await dashboard.expectLegible();
  await page.getByRole("link", { name: "Try a prediction" }).click();
  await shows("Nothing to predict yet");
});

test("the empty page's curl works as it is pasted", async () => {
  await open("");
  const command = await dashboard.page.locator("pre", { hasText: "curl" }).innerText();
  const receipt = execFileSync("sh", ["-c", command], { encoding: "utf8", stdio: "pipe" });
  expect(JSON.parse(receipt)).toMatchObject({ accepted: 1 });
  await dashboard.page.getByRole("link", { name: "compress" }).waitFor();
});

test("it takes the token, a link or a session, and a session opens nothing else", async () => {
  const { page, system } = dashboard;
  const statusOf = async (path: string, init?: RequestInit) =>
    (await fetch(new URL(path, system.http), { redirect: "manual", ...init })).status;
  for (const path of ["/", "/dashboard/overview"]) expect(await statusOf(path)).toBe(401);
  expect(await statusOf("/", { headers: { authorization: `Basic ${btoa(`:${system.token}`)}` } })).toBe(200);
  expect(await statusOf(expiredLink())).toBe(403);
  const fresh = execFileSync(process.execPath, [RUNCAST, "dashboard", "--data", system.dataDir], { encoding: "utf8" });
  expect(await statusOf(fresh.trim())).toBe(303);
  const { askToken } = await system.get("/v1/tokens");
  expect(await statusOf("/open", { method: "POST", headers: { authorization: `Bearer ${askToken}` } })).toBe(403);

  const [cookie] = await page.context().cookies();
  const headers = { cookie: `${cookie!.name}=${cookie!.value}` };
  expect(await statusOf("/dashboard/overview", { headers })).toBe(200);
  expect(await statusOf("/v1/export", { headers })).toBe(401);
  for (const path of ["/v1/events", "/v1/forget", "/open"]) {
    expect(await statusOf(path, { method: "POST", headers })).toBe(401);
  }
});

test("a sign-in that lapses says how to get back in, and then shows the same page", async () => {
  await open("task?task=compress");
  await shows("No model yet");
  await dashboard.page.context().clearCookies();
  await shows("You are signed out");
  await dashboard.expectLegible();
  await signInWith(expiredLink());
  await shows("neither this system's full token nor a link from the last hour");
  await signInWith(dashboardLink(dashboard.system));
  await shows("No model yet");
});

test("a shared page is reached from signed out, by the token or by opening a new link", async () => {
  const { page, system } = dashboard;
  for (const signIn of [() => signInWith(system.token), () => page.goto(dashboardLink(system))]) {
    await page.context().clearCookies();
    await open("rejected");
    await shows("runcast dashboard");
    await signIn();
    await shows("Nothing has been rejected");
  }
});

test("an address that changes as the page is first drawn is followed", async () => {
  const page = await dashboard.page.context().newPage();
  await page.addInitScript(`new MutationObserver(() => {
    if (document.querySelector("nav") && !location.hash) location.hash = "#/rejected";
  }).observe(document, { childList: true, subtree: true })`);
  await page.goto(dashboard.system.http);
  await expect.poll(() => page.locator("main").innerText(), { timeout: 30_000 }).toContain("Nothing has been rejected");
  await page.close();
});

test("an expired link leads to the sign-in", async () => {
  await dashboard.page.context().clearCookies();
  await dashboard.page.goto(expiredLink());
  await signInWith(dashboard.system.token);
  await dashboard.page.getByRole("link", { name: "compress" }).waitFor();
});

test("it says so when Runcast is gone", async () => {
  await dashboard.system.process.end();
  await shows("Runcast does not answer. What is shown may be out of date.");
});
