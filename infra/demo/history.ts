import { fileURLToPath } from "node:url";

export const HISTORY_FILE = fileURLToPath(new URL("history.jsonl", import.meta.url));
export const WORKFLOW = "archive";
export const ROUNDS = 100;

/** From this round on, `compress` really ran at a higher gzip level. Nothing in its events says so. */
export const SLOWDOWN = { task: "compress", fromRound: 56, levelBefore: 4, levelAfter: 6 };
