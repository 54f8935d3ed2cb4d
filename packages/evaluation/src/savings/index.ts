export { type Account, type Cost, POLICIES, type Policy } from "./accounts.ts";
export type { IdleCores } from "./idle-cores.ts";
export { type Limits, RESOURCES } from "./resources.ts";
export { type Savings, savingsOf } from "./savings.ts";
