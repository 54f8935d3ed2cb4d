import { pythonEnvironment } from "./python.ts";

/** The `bin` folder of what checks and tests the project's Python. */
export function pythonTools(): string {
  return pythonEnvironment("tools", ["ruff==0.17.8", "mypy==2.5.0", "pytest==9.2.0", "redis==8.2.1"]);
}

/** The `bin` folder of the independent clients that the tests send events with. */
export function pythonProducers(): string {
  return pythonEnvironment("producers", ["openlineage-python==1.56.0", "confluent-kafka==2.16.2"]);
}
