import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { monitoringFiles } from "../../infra/grafana/files.ts";
import { ensurePrograms } from "../../infra/local/programs.ts";
import { freePort, LOOPBACK, LocalServer } from "../../infra/local/server.ts";
import { ALERTS } from "../../infra/prometheus/alerts.ts";
import { runsOf } from "../support/runs.ts";
import { eventually, type System, startUp, temporaryFolder } from "../support/system.ts";

const read = (path: string) => readFileSync(path, "utf8");
const RULE_TESTS = "infra/prometheus/alerts.test.yml";

beforeAll(() => ensurePrograms("prometheus", "promtool"));

test.each(monitoringFiles())("%s is current", (path, text) => {
  expect(read(path), "run `npm run monitoring`").toBe(text);
});

test.each(ALERTS)("$name has a runbook entry, and a case in which it fires", ({ name }) => {
  expect(read("docs/runbook.md")).toContain(`\n### ${name}\n`);
  expect(read(RULE_TESTS)).toContain(`alertname="${name}"`);
});

test("promtool sees each alert quiet, and then firing", () => {
  const { status, stdout, stderr } = spawnSync("promtool", ["test", "rules", RULE_TESTS], { encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
});

/** Prometheus with the shipped configuration, aimed at `system` and quickened. Gives the function that queries it. */
async function startPrometheus(system: System) {
  const folder = temporaryFolder();
  const config = parse(read("infra/prometheus/prometheus.yml"));
  config.global = { scrape_interval: "1s", evaluation_interval: "1s" };
  config.rule_files = config.rule_files.map((file: string) => resolve("infra/prometheus", file));
  config.scrape_configs[0].authorization.credentials_file = join(system.dataDir, "token");
  config.scrape_configs[0].static_configs = [{ targets: [new URL(system.http).host] }];
  writeFileSync(join(folder, "prometheus.yml"), stringify(config));

  const address = `${LOOPBACK}:${await freePort()}`;
  const args = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${address}`];
  const server = new LocalServer({ program: "prometheus", args, folder, ready: /Server is ready/ });
  onTestFinished(() => server.remove());
  await server.start();
  return async (query: string): Promise<{ metric: Record<string, string>; value: number }[]> => {
    const answer = await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    expect(answer.error, query).toBeUndefined();
    return answer.data.result.map(({ metric, value }) => ({ metric, value: Number(value[1]) }));
  };
}

test("Prometheus scrapes the running system, every panel has data, and drift past the cap on series counts", async () => {
  const system = await startUp({ env: { RUNCAST_MAX_METRIC_SERIES: "1" } });
  onTestFinished(() => system.stop());
  const query = await startPrometheus(system);
  await system.send([...runsOf("a", 0, 30), ...runsOf("b", 0, 30)]);
  await system.settle();
  await eventually("a first scrape", async () => (await query("runcast_task_types")).length > 0);
  await system.send([...runsOf("a", 30, 8, 4), ...runsOf("b", 30, 8, 4), { task: "no id" }]);
  await system.settle();
  await system.send({
    id: "night",
    task: "load",
    run: "night",
    status: "running",
    startedAt: new Date(Date.now() - 120_000).toISOString(),
  });
  await system.settle();
  await system.post("/v1/deadline", { withinSeconds: 60 });

  const { panels } = JSON.parse(read("infra/grafana/generated/dashboards/runcast.json"));
  const expressions: string[] = panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr));
  expect(expressions.length).toBeGreaterThan(20);
  for (const expression of expressions) {
    const filled = expression.replaceAll("$__rate_interval", "5m").replaceAll("$workflow", ".*");
    await eventually(`data for ${filled}`, async () => {
      if ((await query(filled)).some(({ value }) => Number.isFinite(value))) return true;
      await system.rpc("predict", { task: "a" });
    });
  }

  const raised = async () => (await query("ALERTS")).map(({ metric }) => metric.alertname).sort();
  await expect
    .poll(raised, { timeout: 60_000 })
    .toEqual(["RuncastDeadlineAtRisk", "RuncastDrift", "RuncastEventsRejected"]);
  expect(await query("count(runcast_rolling_rae)")).toMatchObject([{ value: 1 }]);
  expect(await query(ALERTS[0]!.query)).toMatchObject([{ value: 2 }]);

  // A misspelt metric would leave its alert quiet for ever.
  for (const metric of new Set(ALERTS.flatMap((alert) => alert.query.match(/runcast_\w+/g) ?? []))) {
    expect(await query(metric), metric).not.toEqual([]);
  }
});
