import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";

export const LOOPBACK = "127.0.0.1";

const START_TIMEOUT_MS = 180_000;
const KEPT_OUTPUT_CHARACTERS = 20_000;

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, LOOPBACK);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export interface ServerCommand {
  program: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** Holds the configuration and the data; `remove` deletes it. */
  folder: string;
  /** What the server prints once it takes connections. */
  ready: RegExp;
}

/** A server process that can be ended and started again on the same data and port. */
export class LocalServer {
  readonly #command: ServerCommand;
  #child: ChildProcess | undefined;
  /** The end of what the server has printed since it last started. */
  output = "";

  constructor(command: ServerCommand) {
    this.#command = command;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Resolves once the server takes connections. */
  async start(): Promise<void> {
    const { program, args, env, folder, ready } = this.#command;
    const child = spawn(program, args, { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] });
    this.#child = child;
    this.output = "";
    running.add(child);
    child.on("close", () => running.delete(child));

    const timeout = setTimeout(() => child.kill("SIGKILL"), START_TIMEOUT_MS);
    await new Promise<void>((resolve, reject) => {
      const read = (chunk: Buffer) => {
        this.output += chunk.toString();
        if (ready.test(this.output)) resolve();
        this.output = this.output.slice(-KEPT_OUTPUT_CHARACTERS);
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("error", reject);
      child.on("close", () => reject(new Error(`${program} ended before it was ready:\n${this.output}`)));
    }).finally(() => clearTimeout(timeout));
  }

  /** Ends the server cleanly and keeps its data. */
  stop(): Promise<void> {
    return this.#end("SIGTERM");
  }

  /** Ends the server as a crash would, and keeps its data. */
  kill(): Promise<void> {
    return this.#end("SIGKILL");
  }

  async restart(): Promise<void> {
    await this.kill();
    await this.start();
  }

  /** Ends the server and deletes its data. */
  async remove(): Promise<void> {
    await this.kill();
    rmSync(this.#command.folder, { recursive: true, force: true });
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    const child = this.#child;
    if (!child || !running.has(child)) return;
    child.kill(signal);
    await once(child, "close");
  }
}
