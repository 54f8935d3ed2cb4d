import type { ComponentChildren } from "preact";

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => ComponentChildren;
  /** `number` aligns right; `wide` is left out on a narrow screen. */
  look?: "number" | "wide" | "number wide";
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rows: Row[];
  /** Keeps the focus with its row when a refresh changes the order. */
  keyOf?: (row: Row) => string;
}

export function Table<Row>({ columns, rows, keyOf }: TableProps<Row>) {
  return (
    <div class="scrolls">
      <table>
        <thead>
          <tr>
            {columns.map(({ heading, look }) => (
              <th key={heading} scope="col" class={look}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map(({ heading, look, cell }) => (
                <td key={heading} class={look}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
