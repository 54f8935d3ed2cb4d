import type { Scope, Tokens } from "@runcast/contract";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";

export async function printToken(scope: Scope, options: ConnectionOptions): Promise<void> {
  const tokens = await connect(options).get<Omit<Tokens, "token">>("/v1/tokens");
  console.log(tokens[`${scope}Token`]);
}
