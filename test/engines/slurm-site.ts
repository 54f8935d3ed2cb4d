import { spawn } from "node:child_process";
import { once } from "node:events";
import { type SlurmSettings, startLocalSlurm } from "../../infra/local/slurm.ts";
import { eventually } from "../support/system.ts";
import { openSite } from "./site.ts";

/** A site with a Slurm of its own. Its node has 64 CPUs and 64,000 MiB. */
export async function openSlurmSite(settings?: SlurmSettings) {
  const slurm = await startLocalSlurm(settings);
  const site = await openSite().catch(async (error) => {
    await slurm.remove();
    throw error;
  });
  Object.assign(site.env, slurm.env);

  /** The lines that squeue prints with these options. */
  const squeue = async (options: string) => (await site.sh(`squeue --noheader --array ${options}`)).match(/.+/g) ?? [];
  return {
    ...site,
    slurm,
    squeue,

    /** Waits until that many of the jobs that squeue's options select are running. */
    running: (count: number, selection: string) =>
      eventually(
        `${count} running jobs of ${selection}`,
        async () => (await squeue(`--states=RUNNING ${selection}`)).length === count,
      ),

    /** Runs the work beside a command that keeps running, and hands it all that the command has printed so far. */
    async beside<Result>(command: string, work: (output: () => string) => Promise<Result>): Promise<Result> {
      const child = spawn("sh", ["-c", `exec ${command.trim()} 2>&1`], { cwd: site.folder, env: site.env });
      const closed = once(child, "close");
      let output = "";
      child.stdout.on("data", (chunk) => (output += chunk));
      try {
        return await work(() => output);
      } catch (error) {
        throw new Error(`${(error as Error).message}\n${command} printed:\n${output.slice(-3_000)}`, { cause: error });
      } finally {
        child.kill();
        await closed;
      }
    },

    async close() {
      await slurm.remove().finally(() => site.close());
    },
  };
}

export type SlurmSite = Awaited<ReturnType<typeof openSlurmSite>>;
