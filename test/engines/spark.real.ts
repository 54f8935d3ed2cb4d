import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sparkBin, sparkListenerJars } from "../../infra/local/engines.ts";
import { LOOPBACK } from "../../infra/local/server.ts";
import { openSite, type Site, snippet } from "./site.ts";

const REQUEST = JSON.parse(snippet("spark", '"workflow"'));

let site: Site;

const submit = (exitStatus: number) =>
  site.sh(`${snippet("spark", "runcast spark-submit").trim()} && echo status 0 || echo status $?`, {
    ...site.scopedTokens,
    EXIT_STATUS: String(exitStatus),
  });

beforeAll(async () => {
  site = await openSite(sparkBin());
  Object.assign(site.env, {
    SPARK_CONF_DIR: site.folder,
    SPARK_LOCAL_IP: LOOPBACK,
    PYSPARK_PYTHON: join(sparkBin(), "python"),
  });
  site.write(
    "spark-defaults.conf",
    `${site.filledIn(snippet("spark", "spark.extraListeners"))}
spark.jars ${dirname(sparkListenerJars())}/*.jar
spark.master local[1]
spark.ui.enabled false
spark.driver.extraJavaOptions -XX:+UseSerialGC -XX:TieredStopAtLevel=1
`,
  );
});
afterAll(() => site?.close());

test("an application is learned by its exit status, and nothing of it stays running", async () => {
  expect(await submit(0)).toMatch(/status 0\n$/);
  expect(await submit(1)).toMatch(/status 1\n$/);
  expect((await site.history(REQUEST.task)).map(({ status }) => status)).toEqual(["succeeded", "failed"]);
  expect(await site.unendedTasks("spark")).toBe(0);
});

test("the documented requests are answered", async () => {
  expect(await site.system.post("/v1/predict", REQUEST)).toMatchObject({ samples: 1, seconds: expect.any(Number) });
  expect(JSON.parse(await site.sh(snippet("spark", "runcast limits")))).toMatchObject({ samples: 1 });
});

test("an application runs as before with Runcast stopped", async () => {
  expect(await site.whileStopped(() => submit(0))).toMatch(/end was not delivered.*\nstatus 0\n$/);
});
