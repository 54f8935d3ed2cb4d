import { dashboardLink } from "@runcast/dashboard";
import { connect, locate } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";

export async function printLink(options: ConnectionOptions): Promise<void> {
  // The link is signed here, so only a call can tell that the system is there and has the same token.
  await connect(options).get("/v1/status");
  const { http, token = "" } = locate(options);
  console.log(dashboardLink({ http, token }));
}
