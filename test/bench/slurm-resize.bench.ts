// A first run on a real Slurm, with and without `sync slurm --resize`. Two of its jobs fit under their own limits.
import { endedJobs } from "../engines/slurm-jobs.ts";
import { openSlurmSite } from "../engines/slurm-site.ts";
import { judge, printTable, sizesFromFlags, whole } from "./support/report.ts";

const { jobs, seconds } = sizesFromFlags({ jobs: 24, seconds: 10 });

const site = await openSlurmSite();
try {
  site.write("scan.sh", `#!/bin/sh\n#SBATCH --time=2:00:00 --mem=24000\nhold 100 &\nsleep ${seconds}\n`);
  const firstRun = (name: string, syncOptions: string) =>
    site.beside(`runcast sync slurm --every 2s ${syncOptions}`, async () => {
      await site.sh(`sbatch --job-name=${name} --comment=runcast:resize scan.sh\n`.repeat(jobs));
      const ended = await endedJobs(site, `--name=${name}`, { count: jobs, timeoutMs: 4_000 * jobs * seconds });
      const report = await site.sh(`sacct -X -n -P --name=${name} --format=Submit,End`, { SLURM_TIME_FORMAT: "%s" });
      const times = report.match(/\d+/g)!.map(Number);
      return {
        makespanSeconds: Math.max(...times) - Math.min(...times),
        cut: ended.filter(({ mebibytes }) => mebibytes < 24_000).length,
        killed: ended.filter(({ state }) => state !== "COMPLETED").length,
      };
    });
  // The resized run comes first, so that it has no history at all.
  const [resized, plain] = [await firstRun("resized", "--resize"), await firstRun("plain", "")];
  printTable(
    ["", "makespan s", "jobs cut", "jobs killed"],
    [
      ["own limits", ...Object.values(plain).map(whole)],
      ["--resize", ...Object.values(resized).map(whole)],
    ],
  );
  judge([
    {
      what: "makespan, over that without --resize",
      value: resized.makespanSeconds / plain.makespanSeconds,
      atMost: 0.5,
    },
    { what: "jobs killed", value: resized.killed, atMost: 0 },
  ]);
} finally {
  await site.close();
}
