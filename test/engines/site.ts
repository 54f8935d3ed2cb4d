import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Overruns, TaskEvent } from "@runcast/contract";
import { freePort } from "../../infra/local/server.ts";
import { RUNCAST, startUp, temporaryFolder } from "../support/system.ts";

/** The first code block of an engine's page that holds the text. */
export function snippet(page: string, text: string): string {
  const blocks = readFileSync(`docs/engines/${page}.md`, "utf8").matchAll(/^```\w*\n(.*?)^```$/gms);
  const block = Array.from(blocks, ([, code]) => code).find((code) => code.includes(text));
  if (!block) throw new Error(`docs/engines/${page}.md has no snippet with ${text}`);
  return block;
}

/** A user's folder with the workloads in it, a shell that has `runcast`, and a running system. */
export async function openSite(...binFolders: string[]) {
  const folder = temporaryFolder();
  const at = (name: string) => join(folder, name);
  cpSync("test/engines/workloads", folder, { recursive: true });
  mkdirSync(at("bin"));
  const addProgram = (name: string, script: string) =>
    writeFileSync(at(`bin/${name}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  addProgram("runcast", `exec '${process.execPath}' '${RUNCAST}' "$@"`);
  addProgram("hold", `exec '${await pythonPath()}' -S '${at("hold.py")}' "$@"`);

  // The port is fixed, so that engines find the system again after a restart.
  const system = await startUp({ args: ["--port", String(await freePort())] });
  const { token, askToken, reportToken } = JSON.parse(readFileSync(join(system.dataDir, "endpoints.json"), "utf8"));
  // Only these come from the caller's shell, whose own settings could point an engine at a real system.
  const env: NodeJS.ProcessEnv = {
    PATH: [at("bin"), ...binFolders, process.env.PATH].join(delimiter),
    JAVA_HOME: process.env.JAVA_HOME,
    HOME: folder,
    LANG: "C.UTF-8",
    PYTHONPATH: resolve("packages/python-client/src"),
    RUNCAST_DATA_DIR: system.dataDir,
  };

  return {
    system,
    folder,
    at,
    env,
    addProgram,
    /** What an engine's users are given, in place of the data folder. */
    scopedTokens: { RUNCAST_URL: system.http, RUNCAST_ASK_TOKEN: askToken, RUNCAST_REPORT_TOKEN: reportToken },
    read: (name: string) => readFileSync(at(name), "utf8"),
    write: (name: string, text: string) => writeFileSync(at(name), text),
    remove: (name: string) => rmSync(at(name), { recursive: true, force: true }),

    /** Puts this system's address and token where a page has its placeholders. */
    filledIn: (text: string) =>
      text.replaceAll("http://127.0.0.1:7860", system.http).replace(/\bREPORT_TOKEN\b/, reportToken),

    /** Gives all that the script printed. Throws if it fails, or shows a token. */
    async sh(script: string, moreEnv: NodeJS.ProcessEnv = {}): Promise<string> {
      const options = { cwd: folder, env: { ...env, ...moreEnv }, maxBuffer: 2 ** 26, timeout: 300_000 };
      const { stdout } = await promisify(execFile)("sh", ["-ec", `exec 2>&1\n${script}`], options).catch((error) => {
        throw new Error(`${script} failed:\n${error.stdout?.slice(-6_000)}`);
      });
      if ([token, askToken, reportToken].some((each) => stdout.includes(each)))
        throw new Error(`${script} showed a token`);
      return stdout;
    },

    /** The finished runs that the system has learned from, oldest first. */
    async history(task?: string): Promise<TaskEvent[]> {
      await system.settle();
      const lines = (await (await system.request("/v1/export")).text()).split("\n").filter(Boolean);
      return lines.map((line) => JSON.parse(line)).filter((event) => task === undefined || event.task === task);
    },

    /** How many tasks the system has seen start, and not end. */
    async unendedTasks(workflow: string, task?: string): Promise<number> {
      await system.settle();
      const { running, lost } = await system.post<Overruns>("/v1/overruns", { workflow, task });
      return running + lost;
    },

    /** Runs the work while the system accepts connections and never answers, which is worse than being stopped. */
    async whileHung<Result>(work: () => Promise<Result>): Promise<Result> {
      process.kill(system.process.pid, "SIGSTOP");
      try {
        return await work();
      } finally {
        process.kill(system.process.pid, "SIGCONT");
      }
    },

    async whileStopped<Result>(work: () => Promise<Result>): Promise<Result> {
      await system.process.end();
      try {
        return await work();
      } finally {
        await system.process.start();
      }
    },

    async close() {
      await system.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type Site = Awaited<ReturnType<typeof openSite>>;

/** The interpreter itself, since a version manager's shim would not work in another home folder. */
async function pythonPath(): Promise<string> {
  return (await promisify(execFile)("python3", ["-c", "import sys; print(sys.executable)"])).stdout.trim();
}
