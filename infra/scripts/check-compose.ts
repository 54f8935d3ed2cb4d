// Checks docker-compose.yml with Compose itself, which needs no Docker engine for that.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { cachedFolder } from "../local/cache.ts";
import { findProgram, runStep } from "../local/programs.ts";

function composeCommand(): [string, ...string[]] {
  if (spawnSync("docker", ["compose", "version"]).status === 0) return ["docker", "compose"];
  // Debian 12 packages only the retired first version.
  const folder = cachedFolder("compose", "docker-compose", (target) => {
    if (!findProgram("micromamba")) throw new Error("Missing: Docker Compose. Install it, or micromamba to fetch it.");
    console.error("Installing Docker Compose from conda-forge");
    runStep("micromamba", ["create", "-y", "-p", join(target, "env"), "-c", "conda-forge", "docker-compose"]);
  });
  return [join(folder, "env", "bin", "docker-compose")];
}

const [program, ...args] = composeCommand();
const { services } = JSON.parse(execFileSync(program, [...args, "config", "--format=json"], { encoding: "utf8" })) as {
  services: Record<string, { ports?: { host_ip?: string }[] }>;
};
for (const [name, { ports = [] }] of Object.entries(services)) {
  for (const port of ports) assert.equal(port.host_ip, "127.0.0.1", `${name} publishes a port beyond loopback`);
}
console.log(`docker-compose.yml is valid: ${Object.keys(services).join(", ")}`);
