import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Relays TCP to a loopback port, as a network or a managed service's address would, and fails on request. */
export async function startRelay(firstTarget: number) {
  let target = firstTarget;
  const sockets = new Set<Socket>();
  const silenced = new WeakSet<Socket>();
  let swallowedBytes = 0;

  const join = (from: Socket, to: Socket) => {
    sockets.add(from.setNoDelay());
    from.on("data", (bytes) => (silenced.has(from) ? (swallowedBytes += bytes.length) : to.write(bytes)));
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      if (!silenced.has(from)) to.destroy();
    });
  };
  const server = createServer((client) => {
    const upstream = connect(target, "127.0.0.1");
    join(client, upstream);
    join(upstream, client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    port: (server.address() as AddressInfo).port,
    swallowedBytes: () => swallowedBytes,
    /** The open connections stay open and carry nothing any more. New ones work. */
    silence() {
      for (const socket of sockets) silenced.add(socket);
    },
    /** New connections go elsewhere. The open ones stay where they are. */
    retarget(port: number) {
      target = port;
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
