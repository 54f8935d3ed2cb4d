import type { PlotOptions } from "@observablehq/plot";

/** What a report has to say, once, for both the terminal and the page. */
export interface Report {
  title: string;
  summary: string;
  /** What it was made from and how, so that a reader can make it again. */
  facts: Fact[];
  sections: Section[];
}

export type Fact = [label: string, text: string];

export interface Section {
  title: string;
  blocks: Block[];
  /** One of many alike: folded on the page, and left out of the terminal. */
  isDetail?: boolean;
}

export type Block = TextBlock | TableBlock | ChartsBlock;

export interface TextBlock {
  kind: "text" | "finding";
  text: string;
}

export interface TableBlock {
  kind: "table";
  headings: string[];
  rows: Cell[][];
  /** This many leading columns are text, and the rest figures. */
  textColumns: number;
}

export interface Cell {
  text: string;
  isBest?: boolean;
}

export interface ChartsBlock {
  kind: "charts";
  charts: Chart[];
}

export interface Chart {
  caption: string;
  /** It is drawn at several widths, in pixels. A list gives panels, one under another. */
  plot: (width: number) => PlotOptions | PlotOptions[];
  /** As narrow as on a phone everywhere, so that several stand side by side. */
  isSmall?: boolean;
}

export function text(words: string): TextBlock {
  return { kind: "text", text: words };
}

export function finding(words: string): TextBlock {
  return { kind: "finding", text: words };
}

export function table(headings: string[], rows: (string | Cell)[][], textColumns = 1): TableBlock {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "string" ? { text: cell } : cell)));
  return { kind: "table", headings, rows: cells, textColumns };
}

export function charts(...all: Chart[]): ChartsBlock {
  return { kind: "charts", charts: all };
}
