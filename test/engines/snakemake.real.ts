import { afterAll, beforeAll, expect, test } from "vitest";
import { snakemakeBin } from "../../infra/local/engines.ts";
import { findProgram } from "../../infra/local/programs.ts";
import { type LocalSlurm, startLocalSlurm } from "../../infra/local/slurm.ts";
import { openSite, type Site, snippet } from "./site.ts";
import { endedJobs } from "./slurm-jobs.ts";
import { run as execute } from "./support.ts";

const FORMS = {
  profile: {
    rule: snippet("snakemake", "runtime=60, mem_mb=4000"),
    commands: snippet("snakemake", "config snakemake"),
  },
  helper: { rule: snippet("snakemake", "advised("), commands: snippet("snakemake", "--benchmark-extended") },
};
const OWN = { runtime: 60, memory: 4000 };
const ON_SLURM =
  "--executor slurm --jobs 8 --slurm-init-seconds-before-status-checks 12 --seconds-between-status-checks 1";

let slurm: LocalSlurm;
let site: Site;

/** Each sample's reads say how many MiB its alignment holds. Gives the resources of each sample's attempts. */
async function run(
  form: keyof typeof FORMS,
  samples: Record<string, number>,
  { options = "", env = {}, imports = true } = {},
) {
  const { rule, commands } = FORMS[form];
  for (const [sample, mebibytes] of Object.entries(samples))
    site.write(`reads/${sample}.fq`, String(mebibytes).padEnd(1000));
  site.write(
    "Snakefile",
    `rule all:\n    input: expand("aligned/{sample}.bam", sample=${JSON.stringify(Object.keys(samples))})\n\n${rule}`,
  );
  const script = commands.replace("--cores 8", `$& ${options}`);
  const output = await site.sh(imports ? script : script.replace(/^runcast import.*/m, ""), env);
  const jobs = Array.from(output.matchAll(/wildcards: sample=(\S+)\n\s+resources: (.*)/g), ([, sample, resources]) => ({
    sample,
    runtime: Number(/runtime=(\d+)/.exec(resources)[1]),
    memory: Number(/mem_mb=(\d+)/.exec(resources)[1]),
  }));
  return { output, jobs };
}

beforeAll(async () => {
  slurm = await startLocalSlurm();
  site = await openSite(snakemakeBin());
  Object.assign(site.env, slurm.env);
  site.addProgram("align", 'exec hold $(cat "$1")');
  // The executor starts each job's step without Slurm's variables, which a cluster in /etc/slurm does not need.
  site.addProgram("srun", `SLURM_CONF='${slurm.env.SLURM_CONF}' exec '${findProgram("srun")}' "$@"`);
  await site.sh("mkdir reads");
});
afterAll(async () => {
  await slurm?.remove();
  await site?.close();
});

test("a first run keeps the rule's own resources", async () => {
  const { jobs } = await run(
    "profile",
    Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`s${index}`, 300 + index])),
  );
  expect(jobs).toMatchObject(Array(12).fill(OWN));
  expect(await site.history("align")).toHaveLength(12);
});

test.for(["profile", "helper"])(
  "on Slurm with the %s, a healthy job fits our limits, and one that is killed is retried with more",
  async (form) => {
    const usual = await site.system.post("/v1/limits", { workflow: "rnaseq", task: "align", engine: "snakemake" });
    // With the Snakemake processes of its job, the second no longer fits.
    const samples = { [`healthy-${form}`]: 300, [`grown-${form}`]: usual.memoryBytes / 2 ** 20 - 64 };
    const { jobs } = await run(form, samples, { options: ON_SLURM, imports: false });
    const [healthy, grown] = Object.keys(samples).map((name) => jobs.filter(({ sample }) => sample === name));
    expect(healthy).toHaveLength(1);
    expect(healthy[0].runtime).toBeLessThan(OWN.runtime);
    expect(healthy[0].memory).toBeLessThan(OWN.memory);
    expect(grown.at(-1).memory).toBeGreaterThan(grown[0].memory);
  },
);

test("sacct names the jobs by their rule", async () => {
  await endedJobs(site, "");
  await site.sh("runcast sync slurm --workflow accounted");
  const accounted = (await site.history()).filter(({ workflow }) => workflow === "accounted");
  expect(new Set(accounted.map(({ task }) => task))).toEqual(new Set(["align"]));
});

test("the helper can only log, with the ask token", async () => {
  const { jobs, output } = await run(
    "helper",
    { logged: 45 },
    { env: { ...site.scopedTokens, RUNCAST_LOG_ONLY: "1" } },
  );
  expect(output).toMatch(/runcast: would set runtime=\d+, mem_mb=\d+ for align \(logged\)/);
  expect(jobs).toMatchObject([OWN]);
});

test.for(["whileHung", "whileStopped"])("the workflow runs as before: %s", async (outage) => {
  const { jobs, output } = await site[outage](() => run("helper", { [outage]: 45 }, { imports: false }));
  expect(output.match(/jobs keep their own resources/g)).toHaveLength(1);
  expect(jobs).toMatchObject([OWN]);
});

test("the example learns from a first run, and sets the next one's runtime", async () => {
  const { stdout } = await execute(process.execPath, ["--import", "tsx", "examples/snakemake/run.ts"]);
  const [own, advised] = Array.from(stdout.matchAll(/runtime: (\d+) min/g), ([, minutes]) => Number(minutes));
  expect(own).toBe(60);
  expect(advised).toBeLessThan(10);
});
