import type { TaskType } from "@runcast/contract";

const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const whole = (count: number) => WHOLE.format(count);
export const counted = (count: number, noun: string) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Three digits, but never fewer than the whole number has. */
export const figure = (amount: number) => (amount >= 1_000 ? whole(amount) : THREE_DIGITS.format(amount));

export type Namer = (type: TaskType) => string;

/** A task's workflow is named only where there are several. */
export function namerFor(types: readonly TaskType[]): Namer {
  const isMixed = types.some(({ workflow }) => workflow !== types[0]!.workflow);
  return ({ workflow, task }) => (isMixed ? `${workflow}/${task}` : task);
}

/** In percent, with the digits that the user gave it. */
export const riskText = (risk: number) => `${Number((100 * risk).toPrecision(6))}%`;
