import type { Overview } from "../../views.ts";
import { Card } from "../parts.tsx";

const shellWord = (text: string) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

export function FirstSteps({ overview: { events, tokenFolder } }: { overview: Overview }) {
  // The page itself never has the token, so the commands say where to find it.
  const data = tokenFolder ? ` --data ${shellWord(tokenFolder)}` : "";
  const token = tokenFolder ? `$(cat ${shellWord(`${tokenFolder}/token`)})` : "$RUNCAST_TOKEN";
  const steps = [
    ["Import the history of Nextflow, Snakemake, Slurm or a table", `runcast import${data} trace.txt`],
    ["Or measure a command", `runcast run${data} --task compress -- gzip -k data.csv`],
    [
      "Or send an event",
      `curl ${location.origin}${location.pathname}v1/events \\
  -H "Authorization: Bearer ${token}" \\
  -d '{"id": "1", "task": "compress", "durationSeconds": 12.5}'`,
    ],
  ];
  return (
    <Card
      title="No runs yet"
      note="A task type appears here once a run of it has ended, and gets a model after five runs."
    >
      {events.rejected > 0 && (
        <p class="notice warning">
          Events have arrived, but all were rejected. <a href="#/rejected">See why</a>.
        </p>
      )}
      <p>
        {tokenFolder
          ? "Run one of these on the machine where Runcast runs."
          : "Run one of these where RUNCAST_URL and RUNCAST_TOKEN are set to this system's address and token."}
      </p>
      <dl class="steps">
        {steps.map(([what, command]) => (
          <div key={what}>
            <dt>{what}</dt>
            <dd>
              <pre>{command}</pre>
            </dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}
