import { plot } from "@observablehq/plot";
import { parseHTML } from "linkedom";
import type { Block, Cell, Chart, Report, Section, TableBlock } from "./report.ts";
import { STYLE } from "./style.ts";

const EMPTY_PAGE = `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Runcast report</title><style>${STYLE}</style></head><body></body></html>`;

/** In pixels: what a printed page has room for, and what a phone has. */
const CHART_WIDTHS = { wide: 720, narrow: 340 };
/** A phone has room for this many side by side. */
const FEW_COLUMNS = 2;

/** One page with no scripts and no outside requests. It is built as a DOM, so users' text can only be text. */
export function reportHtml({ title, summary, facts, sections }: Report): string {
  const { document } = parseHTML(EMPTY_PAGE);

  function element(tag: string, children: unknown[], className?: string) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children);
    return node;
  }

  function sectionElement({ title, blocks, isDetail }: Section) {
    const heading = element(isDetail ? "summary" : "h2", [title]);
    return element(isDetail ? "details" : "section", [heading, ...blocks.map(blockElement)]);
  }

  function blockElement(block: Block) {
    if (block.kind === "table") return tableElement(block);
    if (block.kind === "charts") return element("div", block.charts.map(chartElement), "charts");
    return element("p", [block.text], block.kind);
  }

  function tableElement({ headings, rows, textColumns }: TableBlock) {
    const alignment = (column: number) => (column < textColumns ? "name" : "figure");
    const head = headings.map((heading, column) => element("th", [heading], alignment(column)));
    const cellElement = ({ text, isBest }: Cell, column: number) => {
      const cell = element("td", isBest ? [element("strong", [text])] : breakable(text), alignment(column));
      cell.setAttribute("data-heading", headings[column]!);
      return cell;
    };
    const body = rows.map((row) => element("tr", row.map(cellElement)));
    const parts = [element("thead", [element("tr", head)]), element("tbody", body)];
    return element("table", parts, headings.length > FEW_COLUMNS ? "many-columns" : undefined);
  }

  /** Lets a long name such as `RNASEQ:ALIGN:STAR` break between its parts. */
  function breakable(text: string) {
    return text.split(/(?<=[:/])(?=\p{L})/u).flatMap((part, at) => (at > 0 ? [element("wbr", []), part] : [part]));
  }

  function chartElement({ caption, plot: optionsAt, isSmall }: Chart) {
    const draw = (width: number) =>
      [optionsAt(width)]
        .flat()
        .map((options) => plot({ marginTop: 28, marginBottom: 42, ...options, width, document, className: "plot" }));
    const drawings = isSmall
      ? draw(CHART_WIDTHS.narrow)
      : Object.entries(CHART_WIDTHS).map(([name, width]) => element("div", draw(width), name));
    return element("figure", [element("figcaption", [caption]), ...drawings]);
  }

  const terms = facts.flatMap(([label, text]) => [element("dt", [label]), element("dd", [text])]);
  const header = element("header", [element("h1", [title]), element("p", [summary], "text"), element("dl", terms)]);
  document.body.append(element("main", [header, ...sections.map(sectionElement)]));
  return document.toString();
}
