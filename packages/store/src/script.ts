import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Connection } from "@runcast/redis";

export type ScriptArgument = string | number | Buffer;

/** Where a script runs. A shard supplies its own keys and its layout, by name. */
interface Target {
  redis: Connection;
  /** For sending a script that Redis turns out to lack, where `redis` is blocked by then. */
  spare?: Connection;
  keys?: object;
  layout?: object;
}

/** What follows the named keys and arguments. The script reads it with `takeKey()` and `take()`. */
export interface Rest {
  keys?: string[];
  args?: ScriptArgument[];
}

/**
 * One atomic step, from the file `lua/NAME.lua`. Its header declares what it is given, and each becomes a variable:
 *
 *     -- @key inbox      a key
 *     -- @arg source     an argument
 *     -- @include guard  the file lua/include/guard.lua, with whatever that declares
 *
 * The first line holds Redis's flags. Without `allow-oom`, a full Redis refuses the script before any write.
 */
export function script<Reply>(name: string, replies: "text" | "bytes" = "text") {
  const { lua, keyNames, argNames } = compile(name);
  const sha = createHash("sha1").update(lua).digest("hex");

  return async (target: Target, named: Record<string, ScriptArgument> = {}, rest: Rest = {}): Promise<Reply> => {
    const { redis, spare = redis, keys = {}, layout = {} } = target;
    const given = (field: string, defaults: object): ScriptArgument => {
      const value = named[field] ?? (defaults as Record<string, unknown>)[field];
      if (value === undefined || typeof value === "function") throw new TypeError(`${name}.lua needs ${field}`);
      return value as ScriptArgument;
    };
    const allKeys = keyNames.map((field) => given(field, keys)).concat(rest.keys ?? []);
    const allArgs = argNames.map((field) => given(field, layout)).concat(rest.args ?? []);
    const send = (via: Connection, command: string, code: string) => {
      const args = ([code, allKeys.length] as ScriptArgument[]).concat(allKeys, allArgs);
      return (replies === "bytes" ? via.callBuffer(command, args) : via.call(command, args)) as Promise<Reply>;
    };
    try {
      return await send(redis, "evalsha", sha);
    } catch (error) {
      if (!(error instanceof Error && error.message.startsWith("NOSCRIPT"))) throw error;
      return send(spare, "eval", lua);
    }
  };
}

function compile(name: string) {
  const read = (path: string) => readFileSync(new URL(`./lua/${path}.lua`, import.meta.url), "utf8");
  const withIncludes = (text: string): string =>
    text.replace(/^-- @include (\S+).*$/gm, (_line, included: string) => withIncludes(read(`include/${included}`)));
  const [flags, ...lines] = withIncludes(read(name)).split("\n");
  const body = lines.join("\n");
  const declared = (tag: string) => [
    ...new Set(Array.from(body.matchAll(new RegExp(`^-- @${tag} (\\w+)`, "gm")), (match) => match[1]!)),
  ];
  const [keyNames, argNames] = [declared("key"), declared("arg")];
  const variables = [
    ...keyNames.map((field) => `local ${field} = takeKey()`),
    ...argNames.map((field) => `local ${field} = take()`),
  ];
  return { lua: [flags, read("include/arguments"), ...variables, body].join("\n"), keyNames, argNames };
}
