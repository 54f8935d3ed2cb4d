export const STYLE = `
body { margin: 0; color: #1c2330; background: #fff; font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1040px; margin: 0 auto; padding: 32px 20px 64px; overflow-wrap: break-word; }
h1 { margin: 0 0 8px; font-size: 28px; line-height: 1.2; }
h2 { margin: 40px 0 8px; padding-top: 16px; border-top: 1px solid #dde1e7; font-size: 20px; }
p.text { max-width: 860px; margin: 10px 0; color: #4a5466; }
p.finding { margin: 14px 0; padding: 12px 16px; border-left: 4px solid #0072b2; background: #eef6fb; font-size: 16px; }
details { padding: 8px 0; border-top: 1px solid #dde1e7; }
section + details { margin-top: 32px; }
summary { font-weight: 600; cursor: pointer; }
.scroll { margin: 14px 0; overflow-x: auto; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 12px; }
th { border-bottom: 2px solid #c6ccd6; vertical-align: bottom; }
tbody tr:nth-child(even) { background: #f5f7fa; }
.name { text-align: left; }
.figure { text-align: right; }
td.figure, td:first-child, th:first-child { white-space: nowrap; }
strong { color: #00609a; }
.charts { display: flex; flex-wrap: wrap; gap: 24px; margin: 20px 0; }
figure { max-width: 100%; margin: 0; }
figcaption { width: 0; min-width: 100%; margin-bottom: 4px; font-size: 14px; font-weight: 600; }
svg.plot, div.plot-swatches { font-size: 12px; }
`;
