import { type Cell, type Report, type Section, type TableBlock, wrapped } from "@runcast/studies/report";
import { PARAGRAPH_COLUMNS, paragraph, printable, textTable } from "./terminal.ts";

const TABLE_COLUMNS = 120;
const NARROWEST_TEXT_COLUMNS = 24;
const GAP_COLUMNS = 2;

/** A report for the terminal, without its charts and its folded details. */
export function reportText({ summary, facts, sections }: Report): string {
  const factLines = facts.map(([label, text]) => paragraph(`${label}: ${text}`)).join("\n");
  const parts = sections.filter(({ isDetail }) => !isDetail).flatMap(sectionParts);
  return [paragraph(summary), factLines, ...parts].filter(Boolean).join("\n\n");
}

function sectionParts({ title, blocks }: Section): string[] {
  const parts = blocks.flatMap((block) => {
    if (block.kind === "charts") return [];
    return [block.kind === "table" ? tableText(block) : paragraph(block.text)];
  });
  return [`${printable(title)}\n${"=".repeat(Math.min(title.length, PARAGRAPH_COLUMNS))}`, ...parts];
}

/** Long text goes on over more lines, so that the figures stay in sight. */
function tableText({ headings, rows, textColumns }: TableBlock): string {
  const marked = ({ text, isBest }: Cell) => (isBest ? `*${text}` : text);
  const texts = rows.map((row) => row.map(marked));
  const widths = headings.map((heading, at) => Math.max(heading.length, ...texts.map((row) => row[at]!.length)));
  const widthWith = (limit: number) =>
    widths.reduce((total, width, at) => total + GAP_COLUMNS + (at < textColumns ? Math.min(width, limit) : width), 0);
  let limit = TABLE_COLUMNS;
  while (limit > NARROWEST_TEXT_COLUMNS && widthWith(limit) > TABLE_COLUMNS) limit--;

  const lines = texts.flatMap((row) => {
    const cells = row.map((text, at) => (at < textColumns ? wrapped(text, limit - 1) : [text]));
    const length = Math.max(...cells.map((cell) => cell.length));
    return Array.from({ length }, (_, line) => cells.map((cell) => (line > 0 ? " " : "") + (cell[line] ?? "")));
  });
  return textTable(headings, lines, { textColumns });
}
