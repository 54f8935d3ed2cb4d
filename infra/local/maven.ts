import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cachedFolder } from "./cache.ts";
import { ensurePrograms, runStep } from "./programs.ts";

const COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";

/** Fetches `group:artifact:version` artifacts and all they need from Maven Central. Returns a Java class path. */
export function mavenClassPath(name: string, artifacts: readonly string[]): string {
  ensurePrograms("java");
  const folder = cachedFolder(`jars-${name}`, artifacts.join("\n"), (target) => {
    ensurePrograms("mvn");
    console.error(`Fetching with Maven: ${artifacts.join(", ")}`);
    writeFileSync(join(target, "pom.xml"), pom(artifacts));
    runStep("mvn", ["--batch-mode", "--quiet", COPY_DEPENDENCIES, "-DoutputDirectory=jars"], target);
  });
  return join(folder, "jars", "*");
}

function pom(artifacts: readonly string[]): string {
  const coordinates = (artifact: string) => {
    const [group, name, version] = artifact.split(":");
    return `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
  };
  const dependencies = artifacts.map((artifact) => `<dependency>${coordinates(artifact)}</dependency>`);
  return `<project>
    <modelVersion>4.0.0</modelVersion>${coordinates("local:jars:1")}
    <dependencies>${dependencies.join("")}</dependencies>
  </project>`;
}
