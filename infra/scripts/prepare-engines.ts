// Before the tests, so that a slow download is not taken for a test that hangs.
import * as engines from "../local/engines.ts";
import { ensurePrograms } from "../local/programs.ts";
import { SLURM_PROGRAMS } from "../local/slurm.ts";

ensurePrograms("redis-server", "java", "mvn", "python3", "curl", "ps", ...SLURM_PROGRAMS);
for (const install of Object.values(engines)) install();
