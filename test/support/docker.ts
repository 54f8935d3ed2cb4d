import { spawnSync } from "node:child_process";

let answers: boolean | undefined;

/** Whether tests take their servers from Testcontainers. RUNCAST_TEST_SERVERS=local says no without asking Docker. */
export function dockerAnswers(): boolean {
  answers ??=
    process.env.RUNCAST_TEST_SERVERS !== "local" &&
    spawnSync("docker", ["info"], { stdio: "ignore", timeout: 10_000 }).status === 0;
  return answers;
}
