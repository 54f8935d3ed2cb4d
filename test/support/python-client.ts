import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { pythonTools } from "../../infra/local/python-tools.ts";

const ASK = `
import json, sys
from runcast import Client
print(json.dumps(Client(redis=sys.argv[1], timeout_seconds=30).predict(json.loads(sys.argv[2]))))`;

/** Asks over Redis RPC with the Python client. */
export async function predictInPython(redisUrl: string, request: object): Promise<unknown> {
  const env = { ...process.env, PYTHONPATH: "packages/python-client/src" };
  const args = ["-c", ASK, redisUrl, JSON.stringify(request)];
  return JSON.parse((await promisify(execFile)(join(pythonTools(), "python"), args, { env })).stdout);
}
