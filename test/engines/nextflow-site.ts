import { nextflowJars } from "../../infra/local/engines.ts";
import type { Site } from "./site.ts";

/** What Nextflow's own launcher passes to Java. */
const OPENED =
  "lang io nio net util util.concurrent util.concurrent.locks util.concurrent.atomic util.regex nio.file.spi"
    .split(" ")
    .map((name) => `java.${name}`)
    .concat("sun.nio.ch", "sun.nio.fs");

/** Puts `nextflow` on the site's path. Its runs are short, so Java is set to start quickly. */
export function addNextflow(site: Site): void {
  const java = [
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Xms256m",
    ...OPENED.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
  ];
  site.addProgram("nextflow", `exec java ${java.join(" ")} -cp '${nextflowJars()}' nextflow.cli.Launcher "$@"`);
  const offline = { NXF_OFFLINE: "true", NXF_PLUGINS_DEFAULT: "false", NXF_DISABLE_CHECK_LATEST: "true" };
  Object.assign(site.env, offline, { NXF_ANSI_LOG: "false", NXF_HOME: site.at(".nextflow-home") });
}
