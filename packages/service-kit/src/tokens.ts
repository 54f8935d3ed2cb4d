import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { join } from "node:path";
import { SCOPES, type Scope, type Tokens } from "@runcast/contract";
import { z } from "zod";
import { variableName } from "./config.ts";
import { storedSecret } from "./secrets.ts";

export const tokenSchema = z.string().regex(/^[!-~]{16,}$/, "expected at least 16 ASCII characters and no spaces");

/**
 * The configured tokens, with the missing ones made up. A scoped token is derived from the full one by a one-way
 * function, so that services which share the full token agree on it with no further setting.
 */
export function resolveTokens(config: Partial<Tokens> & { dataDir: string }): Tokens {
  const token = config.token ?? storedSecret(join(config.dataDir, "token"));
  const scoped = (scope: Scope) => {
    const given = config[`${scope}Token`];
    if (given === token) throw new Error(`${variableName(`${scope}Token`)}: must differ from the full token`);
    return given ?? createHmac("sha256", token).update(`${scope} token`).digest("hex").slice(0, 48);
  };
  return { token, askToken: scoped("ask"), reportToken: scoped("report") };
}

/** Gives the function that says what a presented token allows: everything, some scopes, or none. */
export function tokenChecker(tokens: Tokens): (presented: string) => "everything" | Scope[] {
  // Digests have one length, which a comparison in constant time needs.
  const digest = (text: string) => createHash("sha256").update(text).digest();
  const known = { full: digest(tokens.token), ask: digest(tokens.askToken), report: digest(tokens.reportToken) };
  return (presented) => {
    const given = digest(presented);
    return timingSafeEqual(given, known.full)
      ? "everything"
      : SCOPES.filter((scope) => timingSafeEqual(given, known[scope]));
  };
}
