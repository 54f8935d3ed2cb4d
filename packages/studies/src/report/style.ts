/** The colours are after Okabe and Ito's palette, which colour-blind readers can tell apart. */
const COLOURS = `
:root {
  color-scheme: light dark;
  --page: #fff; --text: #1c2330; --muted: #4a5466; --line: #dde1e7; --stripe: #f5f7fa; --tint: #eef6fb;
  --blue: #0072b2; --orange: #e69f00; --green: #009e73; --red: #d55e00; --pink: #cc79a7; --sky: #56b4e9; --grey: #b4bac2;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #12161c; --text: #e7eaef; --muted: #aab3c0; --line: #333a46; --stripe: #1a1f27; --tint: #16293a;
    --blue: #4d9fe0; --sky: #a5dcfa; --grey: #6f7885;
  }
}`;

const PAGE = `
body { margin: 0; color: var(--text); background: var(--page); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1040px; margin: 0 auto; padding: 32px 16px 64px; overflow-wrap: anywhere; }
h1 { margin: 0 0 8px; font-size: 28px; line-height: 1.2; }
h2 { margin: 40px 0 8px; padding-top: 16px; border-top: 1px solid var(--line); font-size: 20px; }
p.text { max-width: 860px; margin: 10px 0; color: var(--muted); }
p.finding { margin: 14px 0; padding: 12px 16px; border-left: 4px solid var(--blue); background: var(--tint); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; font-size: 14px; }
dt { color: var(--muted); }
dd { margin: 0; }
details { padding: 8px 0; border-top: 1px solid var(--line); }
section + details { margin-top: 32px; }
summary { font-weight: 600; cursor: pointer; }
table { margin: 14px 0; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 10px; overflow-wrap: normal; }
th { border-bottom: 2px solid var(--line); vertical-align: bottom; }
tbody tr:nth-child(even) { background: var(--stripe); }
.name { text-align: left; }
td.name { min-width: 7em; overflow-wrap: anywhere; }
.figure { text-align: right; }
strong { color: var(--blue); }
.charts { display: flex; flex-wrap: wrap; gap: 24px; margin: 20px 0; }
figure { max-width: 100%; margin: 0; }
figcaption { width: 0; min-width: 100%; margin-bottom: 4px; font-size: 14px; font-weight: 600; }
svg.plot, div.plot-swatches { font-size: 12px; }
.narrow { display: none; }`;

/** A chart that shrank would shrink its text, so one drawn for a phone takes its place. */
const NARROW_CHARTS = `
@media screen and (max-width: 660px) {
  .wide { display: none; }
  .narrow { display: block; }
}`;

/** Where the columns do not fit side by side, each row becomes a block of labelled figures. */
const STACKED_TABLES = `
@media screen and (max-width: 800px) {
  .many-columns, .many-columns tbody { display: block; }
  .many-columns thead { display: none; }
  .many-columns tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(100px, 1fr)); align-items: end; padding: 6px 0; }
  .many-columns td { padding: 2px 8px; text-align: left; }
  .many-columns td.name { grid-column: 1 / -1; }
  .many-columns td:first-child { font-weight: 600; }
  .many-columns td + td::before { content: attr(data-heading); display: block; color: var(--muted); font-size: 12px; }
}`;

const PRINT = `
@media print {
  :root { color-scheme: light; print-color-adjust: exact; }
  body { font-size: 13px; }
  main { padding: 0; }
  table { font-size: 11px; }
  th, td { padding: 3px 5px; }
  tr, p, figure figure { break-inside: avoid; }
  h2, summary, figcaption { break-after: avoid; }
  details::details-content { content-visibility: visible; }
}`;

export const STYLE = [COLOURS, PAGE, NARROW_CHARTS, STACKED_TABLES, PRINT].join("");
