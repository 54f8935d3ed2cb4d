import type { ConnectionOptions } from "../connection-option.ts";
import type { DatasetOptions } from "../dataset-options.ts";

export interface RunOptions extends ConnectionOptions, DatasetOptions {
  task: string;
  workflow?: string;
  input?: string[];
  inputFile?: string[];
  id?: string;
  run?: string;
  subject?: string;
  parent?: string[];
  toolVersion?: string;
  provider?: string;
  machineType?: string;
  limitSeconds?: string;
  limitMemoryBytes?: string;
  transfer?: string[];
  transferSeconds?: string;
  out?: string;
}

export function positiveNumber(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const value = Number(text);
  if (!Number.isFinite(value) || value <= 0) throw new Error(`${flag} must be a number above zero, not "${text}"`);
  return value;
}
