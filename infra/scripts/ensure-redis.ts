import { ensurePrograms } from "../local/programs.ts";

// An outside Redis needs no server here.
if (!process.env.RUNCAST_REDIS_URL) ensurePrograms("redis-server");
