import { plot } from "@observablehq/plot";
import { parseHTML } from "linkedom";
import type { Block, Chart, Report, Section, TableBlock } from "./report.ts";
import { STYLE } from "./style.ts";

const EMPTY_PAGE = `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Runcast study</title><style>${STYLE}</style></head><body></body></html>`;

/** One page with no scripts and no outside requests. It is built as a DOM, so users' text can only be text. */
export function reportHtml({ title, summary, sections }: Report): string {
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
    const body = rows.map((row) => {
      const cells = row.map(({ text, isBest }, column) =>
        element("td", [isBest ? element("strong", [text]) : text], alignment(column)),
      );
      return element("tr", cells);
    });
    const parts = [element("thead", [element("tr", head)]), element("tbody", body)];
    return element("div", [element("table", parts)], "scroll");
  }

  function chartElement({ caption, plot: options }: Chart) {
    const drawn = plot({ marginTop: 28, marginBottom: 42, ...options, document, className: "plot" });
    return element("figure", [element("figcaption", [caption]), drawn]);
  }

  const header = element("header", [element("h1", [title]), element("p", [summary], "text")]);
  document.body.append(element("main", [header, ...sections.map(sectionElement)]));
  return document.toString();
}
