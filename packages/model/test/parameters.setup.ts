import { PARAMETERS } from "../src/index.ts";

// `npm run ablate` runs the tests with known answers again, with one mechanism switched off.
Object.assign(PARAMETERS, JSON.parse(process.env.RUNCAST_TEST_PARAMETERS ?? "{}"));
