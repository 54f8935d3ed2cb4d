export { type Account, type Accounts, type Cost, type Limits, POLICIES, type Policy, RESOURCES } from "./accounts.ts";
export { attemptKey } from "./advice.ts";
export type { IdleCores } from "./idle-cores.ts";
export { type Outlook, outlookOf, type Stage } from "./outlook.ts";
export { type Group, type Savings, savingsOf, type TaskGroup } from "./savings.ts";
