import { afterAll, beforeAll, expect, test } from "vitest";
import { dbtBin } from "../../infra/local/engines.ts";
import { openSite, type Site, snippet } from "./site.ts";

const REQUEST = JSON.parse(snippet("dbt", '"workflow"'));

let site: Site;

const inProject = (commands: string) => site.sh(`cd shop\n${site.filledIn(commands)}`);

beforeAll(async () => {
  site = await openSite(dbtBin());
  for (const command of ["build", "run", "run --full-refresh", "run -s raw"]) {
    await inProject(snippet("dbt", "dbt-ol").replace("dbt-ol build", `dbt-ol ${command}`));
  }
});
afterAll(() => site?.close());

test("a model has one history under every command, with the mode as an input, and its parents", async () => {
  const [orders, raw] = [await site.history(REQUEST.task), await site.history("warehouse.analytics.shop.raw")];
  expect(orders.map(({ inputs }) => inputs.mode)).toEqual(["normal", "normal", "full-refresh"]);
  expect(orders.map(({ parents }) => parents)).toEqual(raw.slice(0, 3).map(({ id }) => [id]));
});

test("a selection is told apart from the whole project", async () => {
  const [, whole, , selection] = await site.history("dbt-run-shop");
  expect(selection.inputs).not.toEqual(whole.inputs);
});

test("the results file adds to the same history, which answers the documented requests", async () => {
  await inProject(snippet("dbt", "run_results.json"));
  await site.system.settle();
  expect(await site.system.post("/v1/predict", REQUEST)).toMatchObject({ samples: 4, seconds: expect.any(Number) });
  expect(JSON.parse(await site.sh(snippet("dbt", "runcast limits")))).toMatchObject({ samples: 4 });
});
