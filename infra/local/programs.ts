import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

interface PackageManager {
  refresh?: string[];
  install: string[];
  needsRoot: boolean;
}

const MANAGERS = {
  "apt-get": {
    refresh: ["update", "-qq"],
    install: ["install", "-y", "-qq", "--no-install-recommends"],
    needsRoot: true,
  },
  dnf: { install: ["install", "-y"], needsRoot: true },
  pacman: { install: ["-S", "--needed", "--noconfirm"], needsRoot: true },
  apk: { install: ["add"], needsRoot: true },
  brew: { install: ["install"], needsRoot: false },
} satisfies Record<string, PackageManager>;

type ManagerName = keyof typeof MANAGERS;

const JDK = {
  "apt-get": "default-jdk-headless",
  dnf: "java-latest-openjdk-devel",
  pacman: "jdk-openjdk",
  apk: "openjdk17-jdk",
  brew: "openjdk",
};

/** Where a program's package is not named after it. */
const PACKAGES: Record<string, Partial<Record<ManagerName, string>>> = {
  "redis-server": { dnf: "redis", pacman: "redis", apk: "redis", brew: "redis" },
  "redis-cli": { "apt-get": "redis-tools", dnf: "redis", pacman: "redis", apk: "redis", brew: "redis" },
  java: JDK,
  javac: JDK,
  mvn: { "apt-get": "maven", dnf: "maven", pacman: "maven", apk: "maven", brew: "maven" },
  python3: { "apt-get": "python3-venv", pacman: "python", brew: "python" },
  promtool: { "apt-get": "prometheus", dnf: "prometheus", pacman: "prometheus", apk: "prometheus", brew: "prometheus" },
  ps: { "apt-get": "procps" },
  sbatch: { "apt-get": "slurm-client" },
  munged: { "apt-get": "munge" },
  mariadbd: { "apt-get": "mariadb-server-core" },
  my_print_defaults: { "apt-get": "mariadb-client-core" },
};

/** The program's full path, if it is on PATH. */
export function findProgram(program: string): string | undefined {
  const paths = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, program));
  return paths.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** Installs whichever of the programs are not on PATH. */
export function ensurePrograms(...programs: string[]): void {
  const missing = programs.filter((program) => !findProgram(program));
  if (missing.length > 0) installPrograms(missing);
}

/** Installs through the machine's package manager, or throws with the one command for a person to run. */
export function installPrograms(programs: string[]): void {
  const wanted = programs.join(", ");
  const name = (Object.keys(MANAGERS) as ManagerName[]).find(findProgram);
  if (!name) throw new Error(`Missing: ${wanted}. No known package manager was found, so install that by hand.`);

  const manager: PackageManager = MANAGERS[name];
  const packages = new Set(programs.map((program) => PACKAGES[program]?.[name] ?? program));
  const steps = [...(manager.refresh ? [manager.refresh] : []), [...manager.install, ...packages]];
  const needsSudo = manager.needsRoot && process.getuid?.() !== 0;
  const byHand = steps.map((step) => [...(needsSudo ? ["sudo"] : []), name, ...step].join(" ")).join(" && ");
  if (needsSudo && spawnSync("sudo", ["-n", "true"]).status !== 0) {
    throw new Error(`Missing: ${wanted}. Run this, then try again:\n\n  ${byHand}\n`);
  }

  console.error(`Missing: ${wanted}. Installing with: ${byHand}`);
  const command = [...(needsSudo ? ["-n", "env"] : []), "DEBIAN_FRONTEND=noninteractive", name];
  // Only the last step decides: a refresh fails over one unreachable repository that may not matter.
  const results = steps.map((step) =>
    spawnSync(needsSudo ? "sudo" : "env", [...command, ...step], { stdio: ["ignore", "ignore", "inherit"] }),
  );
  if (results.at(-1)?.status !== 0) throw new Error(`Could not install ${wanted}. Run this by hand:\n\n  ${byHand}\n`);
}

/** Runs a setup step quietly; a failure carries the step's output. */
export function runStep(program: string, args: string[], cwd?: string): void {
  const done = spawnSync(program, args, { cwd, encoding: "utf8", maxBuffer: 2 ** 28 });
  if (done.status === 0) return;
  throw new Error(`${program} ${args.join(" ")} failed:\n${done.error?.message ?? done.stdout + done.stderr}`);
}
