// All at once, before the tests: two package managers cannot run side by side, and a person gets one command to run.
import { kafkaClassPath } from "../local/kafka.ts";
import { ensurePrograms } from "../local/programs.ts";

ensurePrograms(
  "redis-server",
  "javac",
  "mvn",
  "kcat",
  "openssl",
  "git",
  "python3",
  "prometheus",
  "promtool",
  "chromium",
);
kafkaClassPath();
