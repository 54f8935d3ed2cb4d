import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { airflowBin } from "../../infra/local/engines.ts";
import { freePort, LOOPBACK, LocalServer } from "../../infra/local/server.ts";
import { eventually } from "../support/system.ts";
import { openSite, type Site, snippet } from "./site.ts";
import { everythingKept } from "./support.ts";

const RUN_TIMEOUT_MS = 200_000;

let site: Site;
let address: string;
const servers: LocalServer[] = [];

async function airflowApi(path: string, body?: object) {
  const { access_token } = await (await fetch(`${address}/auth/token`)).json();
  const headers = { authorization: `Bearer ${access_token}`, "content-type": "application/json" };
  const response = await fetch(`${address}/api/v2/dags/daily/${path}`, {
    method: body ? "POST" : "GET",
    headers,
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
  return response.json();
}

const running = async () =>
  (await site.system.post("/v1/runs", { workflow: "airflow" })).underWay.map(({ run }) => run);

/** The events of a DAG run, once its own end has come. */
function endedRun(runId: string) {
  const ofRun = async () => {
    const events = (await site.history()).filter(({ run }) => run?.startsWith(`daily/${runId}`));
    return events.some(({ task }) => task === "daily") && events;
  };
  return eventually(`the end of ${runId}`, ofRun, RUN_TIMEOUT_MS);
}

beforeAll(async () => {
  site = await openSite(airflowBin());
  const port = await freePort();
  address = `http://${LOOPBACK}:${port}`;
  site.env.AIRFLOW_HOME = site.folder;
  site.write(
    "airflow.cfg",
    `[core]
load_examples = False
dags_are_paused_at_creation = False
parallelism = 2
simple_auth_manager_all_admins = True
execution_api_server_url = ${address}/execution/
dagbag_import_timeout = 300
[api]
host = ${LOOPBACK}
port = ${port}
base_url = ${address}
workers = 1
[api_auth]
jwt_secret = ${randomBytes(64).toString("hex")}
${site.filledIn(snippet("airflow", "[openlineage]"))}
# On a loaded machine, building an event can take longer than the default allows.
execution_timeout = 60
`,
  );
  await site.sh("airflow db migrate && airflow dags reserialize");
  for (const [args, ready] of [
    [["api-server"], /Uvicorn running/],
    [["scheduler", "--skip-serve-logs"], /Starting the scheduler/],
  ] as const) {
    servers.unshift(
      new LocalServer({ program: "airflow", args: [...args], ready, env: site.env, folder: site.folder }),
    );
    await servers[0].start();
  }
});
afterAll(async () => {
  for (const task of ["report", "publish"]) site?.remove(`${task}.gate`);
  // Stopped cleanly, each ends its own workers.
  for (const server of servers) await server.stop();
  await site?.close();
});

test("a scheduled run is learned, with a subject per mapped task, no skipped task, and parents through an empty one", async () => {
  const events = await endedRun("scheduled__");
  const of = (task: string) => events.filter((event) => event.task === `daily.${task}`);
  expect(
    of("load")
      .map(({ subject }) => subject)
      .sort(),
  ).toEqual(["orders", "users"]);
  expect(of("load")[0].inputs).toMatchObject({ rows: 100, mode: "full" });
  expect(of("optional").filter(({ status }) => status === "succeeded")).toEqual([]);
  expect(of("report")[0].parents.toSorted()).toEqual(
    of("load")
      .map(({ id }) => id)
      .sort(),
  );
  expect(everythingKept(site.system)).not.toContain("hunter2");
});

test("a run under way has a finish time, and a task whose end is lost does not stay running", async () => {
  for (const task of ["report", "publish"]) site.write(`${task}.gate`, "");
  await airflowApi("dagRuns", { dag_run_id: "gated", logical_date: null });
  await eventually("the gated task to start", () => site.unendedTasks("airflow", "daily.report"), RUN_TIMEOUT_MS);
  expect(await running()).toEqual(["daily/gated"]);
  const forecast = JSON.parse(
    await site.sh(`${snippet("airflow", "runcast forecast").trim()} --json`, { ...site.scopedTokens, RUN_ID: "gated" }),
  );
  expect(forecast.quantiles.p95).toBeGreaterThan(0);
  expect(forecast.quantiles.p50).toBeLessThan(600);

  await site.whileStopped(async () => {
    site.remove("report.gate");
    const log = "logs/dag_id=daily/run_id=gated/task_id=report/attempt=1.log";
    await eventually(
      "Airflow to give up on the event",
      () => site.read(log).includes("Failed to emit"),
      RUN_TIMEOUT_MS,
    );
  });
  site.remove("publish.gate");
  await endedRun("gated");
  expect((await airflowApi("dagRuns/gated")).state).not.toBe("failed");
  expect(await running()).toEqual([]);
  expect(await site.unendedTasks("airflow")).toBe(0);
});

test("the documented request is answered for its subject, within the range seen", async () => {
  // Two runs are too few to learn from, so Airflow's events are sent again as if from further runs.
  const loads = await site.history("daily.load");
  for (let copy = 0; copy < 6; copy++) {
    await site.system.send(
      loads.map((event) => ({ ...event, id: `${event.id}/${copy}`, run: `${event.run}/${copy}`, parents: [] })),
    );
  }
  await site.system.settle();
  const request = JSON.parse(snippet("airflow", '"workflow"'));
  const [orders, users] = await site.system.post("/v1/predict", [request, { ...request, subject: "users" }]);
  expect(orders.seconds).toBeGreaterThan(users.seconds);
  expect(String(orders.warnings)).not.toContain("range");
  expect(JSON.parse(await site.sh(snippet("airflow", "runcast limits")))).toMatchObject({
    seconds: expect.any(Number),
  });
});

test("the task instances of the REST API are read under the same names", async () => {
  site.write("instances.json", JSON.stringify(await airflowApi("dagRuns/~/taskInstances")));
  expect(await site.sh("runcast convert instances.json")).toContain('"task":"daily.load"');
});
