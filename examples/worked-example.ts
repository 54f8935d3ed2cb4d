// Prints the made-up history that docs/model.md and docs/architecture.md follow.

const HOUR_MS = 3_600_000;
const FIRST_MS = Date.parse("2026-03-01T00:00:00Z");

/** A fixed number from 0 to 1 for each sample and purpose. */
const scatter = (sample: number, purpose: number) => (sample * purpose * Math.SQRT2) % 1;

function print(task: string, sample: number, hour: number, seconds: number, usage: Record<string, number>): void {
  const run = `day-${1 + Math.floor(sample / 10)}`;
  const startedAt = new Date(FIRST_MS + (24 * Math.floor(sample / 10) + (sample % 10) + hour) * HOUR_MS).toISOString();
  const event = { id: `${task}-S${sample}`, workflow: "rnaseq", task, run, subject: `S${sample}`, startedAt };
  console.log(JSON.stringify({ ...event, durationSeconds: Math.round(seconds), usage }));
}

for (let sample = 0; sample <= 60; sample++) {
  const gigabytes = sample === 60 ? 6 : 1 + 7 * scatter(sample, 1);
  print("trim", sample, 0, 60 + 20 * scatter(sample, 3), { writeBytes: Math.round(gigabytes * 1e9) });
  const peakMemoryBytes = Math.round((2 + gigabytes / 2) * (0.97 + 0.06 * scatter(sample, 7)) * 2 ** 30);
  if (sample < 60)
    print("align", sample, 0.1, 100 * gigabytes * (0.9 + 0.2 * scatter(sample, 11)), { peakMemoryBytes });
}
