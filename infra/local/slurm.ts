import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { ensurePrograms, runStep } from "./programs.ts";
import { freePort, LocalServer } from "./server.ts";

export const SLURM_PROGRAMS = ["slurmctld", "slurmd", "slurmdbd", "sbatch", "munged", "mariadbd", "my_print_defaults"];

export interface LocalSlurm {
  /** Holds `slurm.conf`, and so is where Slurm looks for Lua scripts. */
  folder: string;
  /** With this, Slurm's commands find the cluster. */
  env: { SLURM_CONF: string };
  /** Cancels every job, ends the daemons and deletes their data. */
  remove(): Promise<void>;
}

export type SlurmSettings = Record<string, string | number>;

/**
 * A one-node Slurm with accounting, run as the present user, with all its state in a new temporary folder.
 * `settings` go into `slurm.conf`.
 */
export async function startLocalSlurm(settings: SlurmSettings = {}): Promise<LocalSlurm> {
  ensurePrograms(...SLURM_PROGRAMS);
  const folder = mkdtempSync(join(tmpdir(), "runcast-slurm-"));
  const at = (name: string) => join(folder, name);
  const env = { SLURM_CONF: at("slurm.conf") };
  const daemonEnv = { PATH: process.env.PATH, MYSQL_UNIX_PORT: at("database.socket"), ...env };
  await writeConfiguration(folder, settings);

  const user = `--user=${userInfo().username}`;
  const database = ["--no-defaults", user, `--datadir=${at("database")}`, "--innodb-flush-log-at-trx-commit=0"];
  runStep("mariadb-install-db", [...database, "--skip-test-db"]);
  const munge = ["key-file", "socket", "pid-file", "seed-file"].map((name) => `--${name}=${at(`munge.${name}`)}`);
  const daemons: [program: string, args: string[], ready: RegExp][] = [
    ["munged", ["--foreground", "--force", ...munge], /Created \d+ work thread/],
    [
      "mariadbd",
      [...database, `--socket=${at("database.socket")}`, "--skip-networking", "--skip-grant-tables"],
      /ready for connections/,
    ],
    ["slurmdbd", ["-D"], /slurmdbd version \S+ started/],
    ["slurmctld", ["-D"], /Running as primary controller/],
    ["slurmd", ["-D", "-N", "node"], /slurmd started on/],
  ];

  const started: LocalServer[] = [];
  const stop = async () => {
    for (const server of started.toReversed()) await server.kill();
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    for (const [program, args, ready] of daemons) {
      const server = new LocalServer({ program, args, ready, folder, env: daemonEnv });
      started.push(server);
      await server.start();
    }
  } catch (error) {
    await stop();
    throw error;
  }
  const command = (program: string, ...args: string[]) =>
    execFileSync(program, args, { env: daemonEnv, encoding: "utf8", maxBuffer: 2 ** 26 });
  return {
    folder,
    env,
    async remove() {
      try {
        // A job's processes would outlive the daemons. Waiting jobs have none, and thousands take long to cancel.
        command("scontrol", "update", "PartitionName=normal", "State=DOWN");
        command("scancel", "--state=RUNNING");
        const hasProcesses = () => command("squeue", "--noheader", "--states=RUNNING,COMPLETING") !== "";
        for (let tries = 0; tries < 100 && hasProcesses(); tries++) await setTimeout(200);
      } finally {
        await stop();
      }
    },
  };
}

async function writeConfiguration(folder: string, more: SlurmSettings): Promise<void> {
  const at = (name: string) => join(folder, name);
  const write = (name: string, settings: SlurmSettings) => {
    const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}\n`);
    writeFileSync(at(name), lines.join(""), { mode: 0o600 });
  };
  const [host, user, accountingPort] = [hostname().split(".")[0]!, userInfo().username, await freePort()];
  const common = {
    SlurmUser: user,
    AuthType: "auth/munge",
    AuthInfo: `socket=${at("munge.socket")}`,
    // The daemons then listen only at the address of the machine's own name, which as a rule is loopback.
    CommunicationParameters: "NoCtldInAddrAny,NoInAddrAny",
    // A loaded machine is slow to answer.
    MessageTimeout: 60,
  };
  writeFileSync(at("munge.key-file"), randomBytes(128), { mode: 0o600 });
  for (const name of ["state", "spool"]) mkdirSync(at(name));
  write("slurmdbd.conf", {
    ...common,
    DbdHost: host,
    DbdPort: accountingPort,
    StorageType: "accounting_storage/mysql",
    StorageHost: "localhost",
    PidFile: at("slurmdbd.pid"),
  });
  write("slurm.conf", {
    ...common,
    ClusterName: "local",
    SlurmctldHost: host,
    SlurmctldPort: await freePort(),
    SlurmdPort: await freePort(),
    SlurmdUser: user,
    StateSaveLocation: at("state"),
    SlurmdSpoolDir: at("spool"),
    SlurmctldPidFile: at("slurmctld.pid"),
    SlurmdPidFile: at("slurmd.pid"),
    MailProg: "/bin/true",
    MpiDefault: "none",
    // Without control groups, which need privileges, memory is sampled each second and the limit enforced from that.
    ProctrackType: "proctrack/linuxproc",
    TaskPlugin: "task/none",
    JobAcctGatherType: "jobacct_gather/linux",
    JobAcctGatherFrequency: "task=1",
    JobAcctGatherParams: "OverMemoryKill",
    SelectType: "select/cons_tres",
    SelectTypeParameters: "CR_CPU_Memory",
    DefMemPerCPU: 500,
    AccountingStorageType: "accounting_storage/slurmdbd",
    AccountingStorageHost: host,
    AccountingStoragePort: accountingPort,
    AccountingStoragePass: at("munge.socket"),
    AccountingStoreFlags: "job_comment",
    SchedulerParameters: "batch_sched_delay=0,sched_interval=1",
    ReturnToService: 2,
    KillWait: 2,
    // The node claims more than the machine may have, so that jobs which only sleep run side by side.
    SlurmdParameters: "config_overrides",
    NodeName: `node NodeHostname=${host} CPUs=64 RealMemory=64000`,
    PartitionName: "normal Nodes=ALL Default=YES MaxTime=04:00:00 State=UP",
    ...more,
  });
}
