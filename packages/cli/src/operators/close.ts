import type { Operations } from "@runcast/contract";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { printable } from "../terminal.ts";
import { counted } from "../wording.ts";

export type CloseOptions = ConnectionOptions & Operations["close"]["params"];

export async function close({ data, ...request }: CloseOptions): Promise<void> {
  const { tasks } = await connect({ data }).admin.close(request);
  const running = counted(tasks, "running task");
  console.log(
    request.run === undefined ? `Closed ${running}.` : `Closed run ${printable(request.run)}, with ${running}.`,
  );
}
