import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TLSSocket } from "node:tls";
import { identify, openConnection, parseAddress, primariesOf } from "@runcast/redis";
import { expect, onTestFinished, test } from "vitest";
import { freePort, LocalServer } from "../../infra/local/server.ts";
import { makeCertificate } from "../support/certificate.ts";
import { startLocalRedis } from "../support/redis.ts";
import { startClusterNode, withServer } from "../support/redis-topologies.ts";
import { eventually, temporaryFolder } from "../support/system.ts";

// `localhost` and `127.0.0.1` are two names for this machine, and each certificate has only one of them.

const PASSWORD = "password-of-the-tls-test";

async function tlsFor(name: string) {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const { certFile, keyFile } = makeCertificate(folder, name);
  const port = await freePort();
  const config = [`tls-port ${port}`, `tls-cert-file ${certFile}`, `tls-key-file ${keyFile}`, "tls-auth-clients no"];
  return { folder, port, config, certFile, ca: readFileSync(certFile, "utf8") };
}

async function connect(url: string, ca: string) {
  const connection = openConnection(await identify(parseAddress(url, ca)!), { whileAway: "wait" });
  onTestFinished(() => connection.disconnect());
  return connection.on("error", () => {});
}

test("a primary is checked against its own name, and not against its sentinel's", async () => {
  const [ofPrimary, ofSentinel] = [await tlsFor("IP:127.0.0.1"), await tlsFor("DNS:localhost")];
  const primary = await startLocalRedis({ password: PASSWORD, config: ofPrimary.config });
  onTestFinished(() => primary.remove());
  const lines = [
    ...ofSentinel.config,
    "bind 127.0.0.1",
    "port 0",
    "tls-replication yes",
    `tls-ca-cert-file ${ofPrimary.certFile}`,
    `sentinel monitor runcast 127.0.0.1 ${ofPrimary.port} 1`,
    `sentinel auth-pass runcast ${PASSWORD}`,
  ];
  const { folder } = ofSentinel;
  writeFileSync(join(folder, "sentinel.conf"), lines.join("\n"));
  const args = ["sentinel.conf", "--sentinel"];
  const sentinel = new LocalServer({ program: "redis-server", args, folder, ready: /\+monitor/ });
  await sentinel.start();
  onTestFinished(() => sentinel.remove());

  const url = `rediss+sentinel://:${PASSWORD}@localhost:${ofSentinel.port}/runcast`;
  expect(await (await connect(url, ofPrimary.ca + ofSentinel.ca)).ping()).toBe("PONG");
});

test("a cluster's node is checked against the name that it announces, and not against the first node's", async () => {
  const { port, config, certFile, ca } = await tlsFor("DNS:localhost");
  const announced = ["cluster-announce-ip 127.0.0.1", "cluster-announce-hostname localhost"];
  const overTls = ["tls-cluster yes", `tls-ca-cert-file ${certFile}`];
  const node = await startClusterNode(PASSWORD, [...config, ...announced, ...overTls]);
  onTestFinished(() => node.remove());
  await withServer(node, async (redis) => {
    await redis.call("cluster", "addslotsrange", 0, 16_383);
    await eventually("the cluster", async () => (await redis.cluster("INFO")).includes("cluster_state:ok"));
  });
  const url = `rediss://:${PASSWORD}@localhost:${port}`;

  const byAddress = await connect(url, ca);
  const refusal = new Promise((resolve) => byAddress.on("node error", resolve));
  const answer = byAddress.get("key").catch(() => {});
  expect(await Promise.race([refusal, answer])).toMatchObject({ code: "ERR_TLS_CERT_ALTNAME_INVALID" });

  await withServer(node, (redis) => redis.config("SET", "cluster-preferred-endpoint-type", "hostname"));
  const byName = await connect(url, ca);
  expect(await byName.set("key", "value")).toBe("OK");
  expect(primariesOf(byName).map(({ stream }) => (stream as TLSSocket & { servername: string }).servername)).toEqual([
    "localhost",
  ]);
});
