import type { ScaleOptions } from "@observablehq/plot";

/** After Okabe and Ito's palette, which colour-blind readers can tell apart. */
export const COLOURS = {
  blue: "#0072b2",
  orange: "#e69f00",
  green: "#009e73",
  red: "#d55e00",
  pink: "#cc79a7",
  sky: "#56b4e9",
  grey: "#b4bac2",
};

export const WIDTH = { full: 1040, half: 508 };

const MAX_LABEL_CHARACTERS = 44;
const CHARACTER_PIXELS = 8;

/** One wild fit must not flatten every other mark, so the axis ends at `ceiling` and greater errors stand at its end. */
export function raeAxis(raes: readonly number[], ceiling = 1.5): ScaleOptions {
  const greatest = raes.reduce((a, b) => Math.max(a, b), 0.01);
  return {
    label: greatest > ceiling ? `RAE (%), cut off at ${100 * ceiling}` : "RAE (%)",
    domain: [0, 100 * Math.min(ceiling, 1.08 * greatest)],
    percent: true,
    clamp: true,
    grid: true,
  };
}

/** A vertical axis of names in the given order, with the room that they need. */
export function nameAxis(names: readonly string[]): { y: ScaleOptions; marginLeft: number; height: number } {
  const shorten = (name: string) =>
    name.length > MAX_LABEL_CHARACTERS ? `…${name.slice(1 - MAX_LABEL_CHARACTERS)}` : name;
  return {
    y: { label: null, type: "band", domain: names, tickFormat: shorten, tickSize: 0 },
    marginLeft: 16 + CHARACTER_PIXELS * Math.max(...names.map((name) => shorten(name).length)),
    height: 70 + 22 * names.length,
  };
}
