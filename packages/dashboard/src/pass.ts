import { createHmac, timingSafeEqual } from "node:crypto";

/** A printed link ends up in logs, so it is short-lived. Opening it gives the browser a session. */
export const PASS_SECONDS = { link: 3_600, session: 7 * 86_400 } as const;

export type PassKind = keyof typeof PASS_SECONDS;

/** Lets its holder look at the dashboard until it expires. Any predictor with the token can check it. */
export function issuePass(kind: PassKind, token: string, nowMs = Date.now()): string {
  return signed(kind, token, Math.floor(nowMs / 1000) + PASS_SECONDS[kind]);
}

export function isValidPass(kind: PassKind, token: string, pass: unknown): boolean {
  if (typeof pass !== "string") return false;
  const expirySeconds = Number.parseInt(pass, 10);
  const [given, expected] = [Buffer.from(pass), Buffer.from(signed(kind, token, expirySeconds))];
  return given.length === expected.length && timingSafeEqual(given, expected) && Date.now() < expirySeconds * 1000;
}

export function dashboardLink({ http, token }: { http: string; token: string }): string {
  return `${http.replace(/\/$/, "")}/open?pass=${issuePass("link", token)}`;
}

function signed(kind: PassKind, token: string, expirySeconds: number): string {
  const signature = createHmac("sha256", token).update(`dashboard ${kind} ${expirySeconds}`).digest("hex");
  return `${expirySeconds}-${signature.slice(0, 32)}`;
}
