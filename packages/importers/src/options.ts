import type { NamingRules } from "./naming.ts";

export interface ImportOptions {
  /** Recognised per file when absent. */
  format?: string;
  encoding?: string;
  naming?: NamingRules;
}
