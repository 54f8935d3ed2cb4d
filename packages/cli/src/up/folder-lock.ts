import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import type { Service } from "@runcast/service-kit";

/** The lock is a listening socket: unlike a file with a process id, it cannot outlive its owner. */
export async function lockFolder(service: Service, folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Not in the folder, since a socket's path may have only about 100 bytes. Linux has names that need no file.
  const name = `runcast-${createHash("sha256").update(realpathSync(folder)).digest("hex").slice(0, 24)}`;
  const path = process.platform === "linux" ? `\0${name}` : `/tmp/${name}`;

  const probe = connect(path);
  const taken = await once(probe, "connect").then(
    () => true,
    () => false,
  );
  probe.destroy();
  if (taken) throw new Error(`another runcast up is using ${folder}`);
  if (process.platform !== "linux") rmSync(path, { force: true });

  const lock = createServer((socket) => socket.destroy()).listen(path);
  await once(lock, "listening");
  service.onStop(() => lock.close());
}
